PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE wsserver_schema (version INTEGER NOT NULL);
INSERT INTO wsserver_schema VALUES(2);
CREATE TABLE wsserver_head (revision BIGINT NOT NULL, stamp TEXT NOT NULL);
INSERT INTO wsserver_head VALUES(33,'71f1a0c82f0002e7');
CREATE TABLE wsserver_writes (
    revision BIGINT PRIMARY KEY,
    stamp TEXT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    message TEXT
);
INSERT INTO wsserver_writes VALUES(1,'e706282495c6a03c','2026-12-31T06:09:58Z','owner','push','First, with an é');
INSERT INTO wsserver_writes VALUES(2,'bd91e6b00201f41a','2026-12-31T06:09:58Z','owner','push','Tone 2');
INSERT INTO wsserver_writes VALUES(3,'daaefab4b5d2582f','2026-12-31T06:09:58Z','owner','push','Tone 3');
INSERT INTO wsserver_writes VALUES(4,'f3baa371ea9f7f53','2026-12-31T06:09:58Z','owner','push','Tone 4');
INSERT INTO wsserver_writes VALUES(5,'c5d92afce784621e','2026-12-31T06:09:59Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(6,'d26de04e18176592','2026-12-31T06:09:59Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(7,'0d3f19ffe162170e','2026-12-31T06:09:59Z','owner','unlabel',NULL);
INSERT INTO wsserver_writes VALUES(8,'2858de2f4c31a697','2026-12-31T06:09:59Z','owner','rollback','Too much');
INSERT INTO wsserver_writes VALUES(9,'f9f8e4f7d74f6883','2026-12-31T06:09:59Z','owner','archive',NULL);
INSERT INTO wsserver_writes VALUES(10,'ae632f1b264a33e3','2026-12-31T06:09:59Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(11,'52b1bc9e02bc0dd0','2026-12-31T06:09:59Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(12,'f00afd984ba8d8c4','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(13,'85c6b071c074d9ec','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(14,'b98ade01af664643','2026-12-31T06:10:00Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(15,'b5030033ce25975a','2026-12-31T06:10:00Z','owner','revert','It was bad');
INSERT INTO wsserver_writes VALUES(16,'ba01d55ad0a3a782b33bcdb4f55f1cd8','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(17,'1cce5c3dfaafb5a8','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(18,'8ce878255ad6c8f7','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(19,'84ab626fd5d58a5f','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(20,'e0a6301b6f6f6b3b','2026-12-31T06:10:00Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(21,'a0fb53e0905df514','2026-12-31T06:10:00Z','owner','publish','[tests skipped]');
INSERT INTO wsserver_writes VALUES(22,'0646f066dd7f45aa','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(23,'ffdac1decd2268f8','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(24,'04b96555ac2c319e','2026-12-31T06:10:01Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(25,'4ee6d8102080467e','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(26,'1a80525244b5ac85','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(27,'42783e89b9783f95','2026-12-31T06:10:01Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(28,'c20bcac8d43d244a','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(29,'ac8d96eb75e158d1','2026-12-31T06:10:01Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(30,'df9c257518d51690','2026-12-31T06:10:01Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(31,'a4f6da3ce6541f44','2026-12-31T06:10:01Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(32,'f966b1459c7aeed9','2026-12-31T06:10:02Z','guard','rollback','The candidate is worse: it has 10% of the keys, and 21 of the 21 that failed (failures reported: 21 in 21 calls, against 0 in 179 calls)');
INSERT INTO wsserver_writes VALUES(33,'71f1a0c82f0002e7','2026-12-31T06:10:02Z','owner','promote',NULL);
CREATE TABLE wsserver_moves (
    id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    from_version INTEGER,
    to_version INTEGER,
    is_new_version INTEGER NOT NULL,
    -- The earlier move whose to_version a rollback from here returns to.
    back BIGINT
);
INSERT INTO wsserver_moves VALUES(1,1,'answer','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(2,1,'greet','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(3,1,'language','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(4,1,'look','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(5,1,'media','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(6,1,'steps','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(7,1,'team/chat','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(8,1,'two-words','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(9,1,'verbatim','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(10,2,'greet','production',1,2,1,2);
INSERT INTO wsserver_moves VALUES(11,3,'greet','production',2,3,1,10);
INSERT INTO wsserver_moves VALUES(12,4,'greet','production',3,4,1,11);
INSERT INTO wsserver_moves VALUES(13,5,'greet','staging',NULL,2,0,NULL);
INSERT INTO wsserver_moves VALUES(14,6,'greet','preview',NULL,2,0,NULL);
INSERT INTO wsserver_moves VALUES(15,7,'greet','preview',2,NULL,0,14);
INSERT INTO wsserver_moves VALUES(16,8,'greet','production',4,3,0,10);
INSERT INTO wsserver_moves VALUES(17,9,'verbatim','production',1,NULL,0,9);
INSERT INTO wsserver_moves VALUES(18,10,'media','production',1,2,1,5);
INSERT INTO wsserver_moves VALUES(19,11,'draft','latest',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(20,12,'reverted','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(21,13,'reverted','production',1,2,1,20);
INSERT INTO wsserver_moves VALUES(22,14,'reverted','undone',NULL,2,0,NULL);
INSERT INTO wsserver_moves VALUES(23,15,'reverted','production',2,1,0,NULL);
INSERT INTO wsserver_moves VALUES(24,16,'once','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(25,17,'gate/echoed','tested',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(26,18,'gate/answered','tested',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(27,19,'gate/failing','tested',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(28,20,'gate/untried','tested',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(29,21,'gate/skipped','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(30,22,'completed','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(31,23,'completed','next',NULL,2,1,NULL);
INSERT INTO wsserver_moves VALUES(32,24,'completed','production',1,1,0,NULL);
INSERT INTO wsserver_moves VALUES(33,25,'worse','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(34,26,'worse','next',NULL,2,1,NULL);
INSERT INTO wsserver_moves VALUES(35,27,'worse','production',1,1,0,NULL);
INSERT INTO wsserver_moves VALUES(36,28,'offer','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(37,29,'offer','next',NULL,2,1,NULL);
INSERT INTO wsserver_moves VALUES(38,30,'offer','production',1,1,0,NULL);
INSERT INTO wsserver_moves VALUES(39,31,'completed','production',1,2,0,32);
INSERT INTO wsserver_moves VALUES(40,32,'worse','production',2,1,0,NULL);
INSERT INTO wsserver_moves VALUES(41,33,'offer','production',1,1,0,NULL);
CREATE TABLE wsserver_versions (
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest TEXT NOT NULL,
    entry TEXT NOT NULL,
    -- 1 from a publish that made it, until a push brings the same content.
    is_unpushed INTEGER NOT NULL,
    PRIMARY KEY (name, version),
    UNIQUE (name, digest)
);
INSERT INTO wsserver_versions VALUES('answer',1,'11707e992bf83d8ab429281c4fdd98826aa88038e17e2db63341b4010b3b44fe','{"name":"answer","digest":"11707e992bf83d8ab429281c4fdd98826aa88038e17e2db63341b4010b3b44fe","tags":[],"arguments":[{"name":"notes","type":"any","required":false}],"path":"answer.md","source":"3fef69db0eb707bc19c9ac00284fb105cfe2d2dd5c57517878b2bd2174aeede5","files":{"_jinja.yaml":"3a52e4871a76dfa2e0b60767945ce76209e6bed6dd148c612bc93354c59bc4e5","_macros.j2":"47e74d2a5bfe6057157f1204f512dd975cf714e7118d80d98b02c47d2cfb9c7a"},"level":3,"checksum":"1271c530bb36b6d1"}',0);
INSERT INTO wsserver_versions VALUES('greet',1,'c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f','{"name":"greet","digest":"c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a"},"checksum":"19dae7df0e9b5632"}',0);
INSERT INTO wsserver_versions VALUES('language',1,'492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0','{"name":"language","digest":"492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0","tags":[],"arguments":[{"name":"text","type":"string","required":false,"default":" Two\nLines ``` "},{"name":"count","type":"integer","required":false,"default":1},{"name":"share","type":"number","required":false,"default":0.5},{"name":"strict","type":"boolean","required":false,"default":false},{"name":"items","type":"list","required":false,"default":["a","b"]},{"name":"user","type":"object","required":false,"default":{"name":"Ada","likes":"<b>"}},{"name":"note","type":"string","required":false}],"path":"language.md","source":"c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90","files":{},"checksum":"08b7233de42f3738"}',0);
INSERT INTO wsserver_versions VALUES('look',1,'6bc0d8ada279a5b5370ad882d98c19340a0c8baf35f9e487e73e3e2f64c4f936','{"name":"look","digest":"6bc0d8ada279a5b5370ad882d98c19340a0c8baf35f9e487e73e3e2f64c4f936","tags":[],"arguments":[{"name":"picture","type":"image","required":true},{"name":"document","type":"file","required":false},{"name":"extra","type":"any","required":false}],"path":"look.md","source":"890ac32b9c662abc1617508b3a0c861318032d84570d25de18ab0b50ca0050dc","files":{},"level":2,"checksum":"fed8123d362acaec"}',0);
INSERT INTO wsserver_versions VALUES('media',1,'65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375','{"name":"media","digest":"65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375","tags":[],"arguments":[],"path":"media.md","source":"3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"},"checksum":"aa17caacf560fcc4"}',0);
INSERT INTO wsserver_versions VALUES('steps',1,'193b1e3b9bc4e0669c20983f0514dcb2be57ff295233a0a94f4fc9d68bec8b43','{"name":"steps","digest":"193b1e3b9bc4e0669c20983f0514dcb2be57ff295233a0a94f4fc9d68bec8b43","tags":[],"arguments":[{"name":"count","type":"integer","required":false,"default":2}],"path":"steps.md","source":"cc116a468cf79277e4b96e4abfc128d5d7931163a37ffd7c51c0dcca50de1331","files":{},"level":3,"checksum":"98f60ce2b1cdbc48"}',0);
INSERT INTO wsserver_versions VALUES('team/chat',1,'ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288','{"name":"team/chat","digest":"ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288","title":"Chat","description":"Answer a question","tags":["support","chat"],"arguments":[{"name":"question","description":"What is asked","type":"string","required":true},{"name":"tone","type":"string","required":false,"default":"warm","choices":["warm","dry"]},{"name":"language","type":"string","required":false,"default":"no","suggestions":["no","sv"]},{"name":"history","type":"messages","required":false}],"path":"team/chat.md","source":"ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b","files":{},"checksum":"cd67daaf630d7ed0"}',0);
INSERT INTO wsserver_versions VALUES('two-words',1,'fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb','{"name":"two-words","digest":"fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"two words.md","source":"b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7","files":{},"checksum":"b265a10f46ee75ae"}',0);
INSERT INTO wsserver_versions VALUES('verbatim',1,'67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f','{"name":"verbatim","digest":"67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f","tags":[],"arguments":[],"path":"verbatim.md","source":"1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21","files":{},"checksum":"a762c4bbc35000d5"}',0);
INSERT INTO wsserver_versions VALUES('greet',2,'3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c','{"name":"greet","digest":"3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d"},"checksum":"bf5a3657b569f5b9"}',0);
INSERT INTO wsserver_versions VALUES('greet',3,'025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44','{"name":"greet","digest":"025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864"},"checksum":"09c31b2faddd705a"}',0);
INSERT INTO wsserver_versions VALUES('greet',4,'4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331','{"name":"greet","digest":"4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4"},"checksum":"04d96ea2a24b08bb"}',0);
INSERT INTO wsserver_versions VALUES('media',2,'1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c','{"name":"media","digest":"1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c","tags":[],"arguments":[],"path":"media.md","source":"9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"},"parents":[1],"checksum":"c9db10e8dc43b3aa"}',1);
INSERT INTO wsserver_versions VALUES('draft',1,'d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38','{"name":"draft","digest":"d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38","tags":[],"arguments":[],"path":"draft.md","source":"364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff","files":{},"checksum":"a6ad3c34705e008a"}',1);
INSERT INTO wsserver_versions VALUES('reverted',1,'238594c70f01dcf9c9097db4aea4254e37e485c94d99752232c8a04857d9cb08','{"name":"reverted","digest":"238594c70f01dcf9c9097db4aea4254e37e485c94d99752232c8a04857d9cb08","tags":[],"arguments":[],"path":"reverted.md","source":"c939327ca16dcf97ca32521d8b834bf1de16573d21deda3bb2a337cf403787a6","files":{},"checksum":"0f10863c60728540"}',1);
INSERT INTO wsserver_versions VALUES('reverted',2,'54cc568ea5620be2b03ca62cf4bf748cccf22c6045a8f751163641d25134d685','{"name":"reverted","digest":"54cc568ea5620be2b03ca62cf4bf748cccf22c6045a8f751163641d25134d685","tags":[],"arguments":[],"path":"reverted.md","source":"6fe7d7112caaba1b1bc7bfa656974ac4016cc525a7286117494f5b29dfec1f77","files":{},"checksum":"b01953bfc58664e7"}',1);
INSERT INTO wsserver_versions VALUES('once',1,'c21d6fb93a269ee120d13ed5c924905a08cdb116fc80b522cabe9b16d5f2c728','{"name":"once","digest":"c21d6fb93a269ee120d13ed5c924905a08cdb116fc80b522cabe9b16d5f2c728","tags":[],"arguments":[],"path":"once.md","source":"d88f6d8372f4d54ecfa210948ad8f8fccf83984881e298b673c8f1a941e2aa33","files":{},"checksum":"735621c34337a97a"}',1);
INSERT INTO wsserver_versions VALUES('gate/echoed',1,'761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41','{"name":"gate/echoed","digest":"761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41","tags":[],"arguments":[],"path":"gate/echoed.md","source":"399995195162620c9a14b0f8e6635766da9805f833933b996081bad3edd5e63b","files":{},"suite":{"cases":[["(no arguments)","9143a7589cc80fa3"]],"models":null},"checksum":"735fe7245695955f"}',1);
INSERT INTO wsserver_versions VALUES('gate/answered',1,'1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479','{"name":"gate/answered","digest":"1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479","tags":[],"arguments":[],"path":"gate/answered.md","source":"d4a9e2a8106f02c8ca80daf3abe43e07dfe5bbbe61830dc36824c569ed207c48","files":{},"suite":{"cases":[["Any answer will do","c48623788b427b28"]],"models":[]},"checksum":"5dcc9f6b5db9987f"}',1);
INSERT INTO wsserver_versions VALUES('gate/failing',1,'c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031','{"name":"gate/failing","digest":"c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031","tags":[],"arguments":[],"path":"gate/failing.md","source":"d9f934915f17a3eee6183823598e2914660b00bb1b1c0b2e995b4009ba609595","files":{},"suite":{"cases":[["(no arguments)","b7c1522376620525"]],"models":null},"checksum":"1c75dccfc13629fa"}',1);
INSERT INTO wsserver_versions VALUES('gate/untried',1,'3139f6bdc54a6add0c64b5ba012a67e1310bf296a88d9cb9bfd0d8e714bef476','{"name":"gate/untried","digest":"3139f6bdc54a6add0c64b5ba012a67e1310bf296a88d9cb9bfd0d8e714bef476","tags":[],"arguments":[],"path":"gate/untried.md","source":"ba5c3982b829c53a01a176fb0f0f21617c7c783c9c453f1e000c61eef46396ed","files":{},"suite":{"cases":[["(no arguments)","b81441aac161d44b"]],"models":null},"checksum":"b3607ebce67a5528"}',1);
INSERT INTO wsserver_versions VALUES('gate/skipped',1,'b8e9ff71b089198fc42c325706338c366a6a0628854d82fda6d5cda6094b1fb6','{"name":"gate/skipped","digest":"b8e9ff71b089198fc42c325706338c366a6a0628854d82fda6d5cda6094b1fb6","tags":[],"arguments":[],"path":"gate/skipped.md","source":"435205e7ef4e406693ce85fb4bccce4819379838da75d3950d859ed3848671c5","files":{},"suite":{"cases":[["(no arguments)","b81441aac161d44b"]],"models":null},"checksum":"4621905c19ef4ec0"}',1);
INSERT INTO wsserver_versions VALUES('completed',1,'f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2','{"name":"completed","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"completed.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"2489fdd3d7a30567"}',1);
INSERT INTO wsserver_versions VALUES('completed',2,'79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c','{"name":"completed","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"completed.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"eeb9b960fc5b2770"}',1);
INSERT INTO wsserver_versions VALUES('worse',1,'f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2','{"name":"worse","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"worse.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"3c6dd3db9c9d836e"}',1);
INSERT INTO wsserver_versions VALUES('worse',2,'79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c','{"name":"worse","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"worse.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"ae1bdc5526197cca"}',1);
INSERT INTO wsserver_versions VALUES('offer',1,'f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2','{"name":"offer","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"offer.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"dc00cec5025c7564"}',1);
INSERT INTO wsserver_versions VALUES('offer',2,'79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c','{"name":"offer","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"offer.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"82b514510a75634f"}',1);
CREATE TABLE wsserver_labels (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    version INTEGER,
    revision BIGINT NOT NULL,
    last_move BIGINT,
    -- A JSON list of the versions rolled back from, since the last move of another kind.
    rejected TEXT NOT NULL,
    PRIMARY KEY (name, label)
);
INSERT INTO wsserver_labels VALUES('answer','production',1,1,1,'[]');
INSERT INTO wsserver_labels VALUES('answer','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('greet','production',3,8,16,'[4]');
INSERT INTO wsserver_labels VALUES('greet','latest',4,4,NULL,'[]');
INSERT INTO wsserver_labels VALUES('language','production',1,1,3,'[]');
INSERT INTO wsserver_labels VALUES('language','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('look','production',1,1,4,'[]');
INSERT INTO wsserver_labels VALUES('look','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('media','production',2,10,18,'[]');
INSERT INTO wsserver_labels VALUES('media','latest',2,10,NULL,'[]');
INSERT INTO wsserver_labels VALUES('steps','production',1,1,6,'[]');
INSERT INTO wsserver_labels VALUES('steps','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('team/chat','production',1,1,7,'[]');
INSERT INTO wsserver_labels VALUES('team/chat','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('two-words','production',1,1,8,'[]');
INSERT INTO wsserver_labels VALUES('two-words','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('verbatim','production',NULL,9,17,'[]');
INSERT INTO wsserver_labels VALUES('verbatim','latest',NULL,9,NULL,'[]');
INSERT INTO wsserver_labels VALUES('greet','staging',2,5,13,'[]');
INSERT INTO wsserver_labels VALUES('greet','preview',NULL,7,15,'[]');
INSERT INTO wsserver_labels VALUES('draft','latest',1,11,NULL,'[]');
INSERT INTO wsserver_labels VALUES('reverted','production',1,15,23,'[2]');
INSERT INTO wsserver_labels VALUES('reverted','latest',2,13,NULL,'[]');
INSERT INTO wsserver_labels VALUES('reverted','undone',2,14,22,'[]');
INSERT INTO wsserver_labels VALUES('once','production',1,16,24,'[]');
INSERT INTO wsserver_labels VALUES('once','latest',1,16,NULL,'[]');
INSERT INTO wsserver_labels VALUES('gate/echoed','tested',1,17,25,'[]');
INSERT INTO wsserver_labels VALUES('gate/echoed','latest',1,17,NULL,'[]');
INSERT INTO wsserver_labels VALUES('gate/answered','tested',1,18,26,'[]');
INSERT INTO wsserver_labels VALUES('gate/answered','latest',1,18,NULL,'[]');
INSERT INTO wsserver_labels VALUES('gate/failing','tested',1,19,27,'[]');
INSERT INTO wsserver_labels VALUES('gate/failing','latest',1,19,NULL,'[]');
INSERT INTO wsserver_labels VALUES('gate/untried','tested',1,20,28,'[]');
INSERT INTO wsserver_labels VALUES('gate/untried','latest',1,20,NULL,'[]');
INSERT INTO wsserver_labels VALUES('gate/skipped','production',1,21,29,'[]');
INSERT INTO wsserver_labels VALUES('gate/skipped','latest',1,21,NULL,'[]');
INSERT INTO wsserver_labels VALUES('completed','production',2,31,39,'[]');
INSERT INTO wsserver_labels VALUES('completed','latest',2,23,NULL,'[]');
INSERT INTO wsserver_labels VALUES('completed','next',2,23,31,'[]');
INSERT INTO wsserver_labels VALUES('worse','production',1,32,40,'[2]');
INSERT INTO wsserver_labels VALUES('worse','latest',2,26,NULL,'[]');
INSERT INTO wsserver_labels VALUES('worse','next',2,26,34,'[]');
INSERT INTO wsserver_labels VALUES('offer','production',1,33,41,'[]');
INSERT INTO wsserver_labels VALUES('offer','latest',2,29,NULL,'[]');
INSERT INTO wsserver_labels VALUES('offer','next',2,29,37,'[]');
CREATE TABLE wsserver_contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO wsserver_contents VALUES('3fef69db0eb707bc19c9ac00284fb105cfe2d2dd5c57517878b2bd2174aeede5',X'2d2d2d0a74656d706c6174653a206a696e6a610a6d61726b6572733a2066616c73650a656e64696e673a20222e6a32220a73657474696e67733a20225f6a696e6a612e79616d6c220a2d2d2d0a7b2520696d706f727420225f6d6163726f732e6a3222206173206d20257d7b23204120636f6d6d656e7420237d0a7b2520666f72206e6f746520696e206e6f746573206966206e6f74652e7075626c696320257d0a7b7b206d2e6c696e65286c6f6f702e696e6465782c206e6f74652e746578742e73747269702829207c207469746c6529207d7d0a7b2520656e64666f7220257d0a416c6c3a207b7b206e6f746573207d7d0a');
INSERT INTO wsserver_contents VALUES('3a52e4871a76dfa2e0b60767945ce76209e6bed6dd148c612bc93354c59bc4e5',X'7472696d5f626c6f636b733a20747275650a');
INSERT INTO wsserver_contents VALUES('47e74d2a5bfe6057157f1204f512dd975cf714e7118d80d98b02c47d2cfb9c7a',X'7b25206d6163726f206c696e65286e2c20746578742920257d7b7b206e207d7d2e207b7b2074657874207d7d7b2520656e646d6163726f20257d0a');
INSERT INTO wsserver_contents VALUES('6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f',X'4772656574207b7b206e616d65207d7d2e0a7b2520696e636c75646520225f746f6e652e6d642220257d');
INSERT INTO wsserver_contents VALUES('90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a',X'4265207761726d2e0a');
INSERT INTO wsserver_contents VALUES('c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90',X'2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20746578742c2064656661756c743a20222054776f5c6e4c696e65732060606020227d0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20317d0a20202d207b6e616d653a2073686172652c20747970653a206e756d6265722c2064656661756c743a20302e357d0a20202d207b6e616d653a207374726963742c20747970653a20626f6f6c65616e2c2064656661756c743a2066616c73657d0a20202d207b6e616d653a206974656d732c20747970653a206c6973742c2064656661756c743a205b612c20625d7d0a20202d207b6e616d653a20757365722c20747970653a206f626a6563742c2064656661756c743a207b6e616d653a204164612c206c696b65733a20223c623e227d7d0a20202d207b6e616d653a206e6f74652c2072657175697265643a2066616c73657d0a2d2d2d0a7b7b2074657874207c207472696d207c207570706572207d7d207b7b2074657874207c206c6f776572207c20696e64656e74207d7d207b7b2074657874207c206c656e677468207d7d0a7b7b2074657874207c2066656e636528226d642229207d7d0a7b7b206e6f7465207c2064656661756c7428226e6f6e65222c207472756529207d7d207b7b206974656d73207c206a6f696e28222c202229207d7d207b7b206974656d735b305d207d7d207b7b2075736572207c20746f6a736f6e207d7d0a7b7b2075736572207d7d207b7b207368617265207d7d207b7b20737472696374207d7d207b7b20226c696e652220696620636f756e74203d3d203120656c736520226c696e657322207d7d0a20207b2520696620636f756e74203e203120616e64206e6f742073747269637420257d0a6d616e790a20207b2520656c69662022612220696e206974656d73206f72206e6f746520257d0a736f6d650a20207b2520656c736520257d0a6665770a20207b2520656e64696620257d0a7b2520666f72206974656d20696e206974656d7320257d0a7b7b206c6f6f702e696e646578207d7d2f7b7b206c6f6f702e6c656e677468207d7d207b7b206c6f6f702e726576696e64657830207d7d207b7b206c6f6f702e6669727374207d7d207b7b206c6f6f702e6c617374207d7d207b7b206974656d207d7d0a7b2520656c736520257d0a656d7074790a7b2520656e64666f7220257d0a7b2520666f72206b657920696e207573657220257d7b7b206b6579207d7d207b2520656e64666f7220257d0a7b252072617720257d7b7b206b657074207d7d7b2520656e6472617720257d207b23206e6f74206120636f6d6d656e7420237d0a');
INSERT INTO wsserver_contents VALUES('890ac32b9c662abc1617508b3a0c861318032d84570d25de18ab0b50ca0050dc',X'2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20706963747572652c20747970653a20696d6167657d0a20202d207b6e616d653a20646f63756d656e742c20747970653a2066696c652c2072657175697265643a2066616c73657d0a20202d207b6e616d653a2065787472612c20747970653a20616e792c2072657175697265643a2066616c73657d0a2d2d2d0a4c6f6f6b2e207b7b206578747261207d7d207b7b205b747275652c206e6f6e655d207d7d0a3c212d2d206174746163683a207b7b2070696374757265207d7d202d2d3e0a3c212d2d206174746163683a207b7b20646f63756d656e74207d7d202d2d3e0a');
INSERT INTO wsserver_contents VALUES('3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151',X'3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e');
INSERT INTO wsserver_contents VALUES('84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb',X'89504e470d0a1a0a007f80ff');
INSERT INTO wsserver_contents VALUES('56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387',X'524946460000000057415645');
INSERT INTO wsserver_contents VALUES('d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f',X'4e6f7465732c207769746820616e20c3a90a');
INSERT INTO wsserver_contents VALUES('cc116a468cf79277e4b96e4abfc128d5d7931163a37ffd7c51c0dcca50de1331',X'2d2d2d0a74656d706c6174653a206a696e6a610a6c73747269705f626c6f636b733a20747275650a617267756d656e74733a0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20327d0a2d2d2d0a3c212d2d20726f6c653a20646576656c6f7065722c206361636865202d2d3e0a7b23204120636f6d6d656e7420237d0a20207b2520736574206d6f7374203d20636f756e74202d203120257d0a4174206d6f7374207b7b206d6f7374207d7d207b7b205b747275652c206e6f6e655d207d7d207b7b207b2762273a20273c272c202761273a20317d207c20746f6a736f6e207d7d0a');
INSERT INTO wsserver_contents VALUES('ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b',X'2d2d2d0a7469746c653a20436861740a6465736372697074696f6e3a20416e737765722061207175657374696f6e0a726573756c745f6465736372697074696f6e3a20496e2061207b7b20746f6e65207d7d20746f6e650a746167733a20737570706f72742c20636861740a636f6e6669673a207b6d6f64656c3a20736d616c6c2c2074656d70657261747572653a20302e322c2073747265616d3a20747275652c2073746f703a206e756c6c2c2072656c656173653a2022332e3130227d0a617267756d656e74733a0a20202d207b6e616d653a207175657374696f6e2c206465736372697074696f6e3a20576861742069732061736b65647d0a20202d207b6e616d653a20746f6e652c2064656661756c743a207761726d2c2063686f696365733a205b7761726d2c206472795d7d0a20202d207b6e616d653a206c616e67756167652c2064656661756c743a206e6f2c2073756767657374696f6e733a205b6e6f2c2073765d7d0a20202d207b6e616d653a20686973746f72792c20747970653a206d657373616765732c2072657175697265643a2066616c73657d0a2d2d2d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a4265207b7b20746f6e65207d7d2c20696e207b7b206c616e6775616765207d7d2e0a3c212d2d206d657373616765733a20686973746f7279202d2d3e0a3c212d2d20726f6c653a2075736572202d2d3e0a7b7b207175657374696f6e207d7d0a3c212d2d20726f6c653a20617373697374616e74202d2d3e0a57656c6c2c0a');
INSERT INTO wsserver_contents VALUES('b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7',X'5361766564206f6e2057696e646f77732c0a666f72207b7b206e616d65207d7d2e0a');
INSERT INTO wsserver_contents VALUES('1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21',X'2d2d2d0a74656d706c6174653a2066616c73650a2d2d2d0a7b7b206b657074207d7d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a');
INSERT INTO wsserver_contents VALUES('8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d',X'546f6e652032');
INSERT INTO wsserver_contents VALUES('bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864',X'546f6e652033');
INSERT INTO wsserver_contents VALUES('88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4',X'546f6e652034');
INSERT INTO wsserver_contents VALUES('9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5',X'3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e2042726965666c792e');
INSERT INTO wsserver_contents VALUES('364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff',X'4f6e6c7920612076657273696f6e');
INSERT INTO wsserver_contents VALUES('c939327ca16dcf97ca32521d8b834bf1de16573d21deda3bb2a337cf403787a6',X'476f6f64');
INSERT INTO wsserver_contents VALUES('6fe7d7112caaba1b1bc7bfa656974ac4016cc525a7286117494f5b29dfec1f77',X'426164');
INSERT INTO wsserver_contents VALUES('d88f6d8372f4d54ecfa210948ad8f8fccf83984881e298b673c8f1a941e2aa33',X'4f6e6365');
INSERT INTO wsserver_contents VALUES('399995195162620c9a14b0f8e6635766da9805f833933b996081bad3edd5e63b',X'2d2d2d0a74657374733a205b7b70726f76696465723a206563686f2c206173736572743a205b7b747970653a20636f6e7461696e732c2076616c75653a2048656c6c6f7d5d7d5d0a2d2d2d0a48656c6c6f');
INSERT INTO wsserver_contents VALUES('d4a9e2a8106f02c8ca80daf3abe43e07dfe5bbbe61830dc36824c569ed207c48',X'2d2d2d0a74657374733a205b7b6465736372697074696f6e3a20416e7920616e737765722077696c6c20646f7d5d0a2d2d2d0a48656c6c6f');
INSERT INTO wsserver_contents VALUES('d9f934915f17a3eee6183823598e2914660b00bb1b1c0b2e995b4009ba609595',X'2d2d2d0a74657374733a205b7b70726f76696465723a206563686f2c206173736572743a205b7b747970653a20636f6e7461696e732c2076616c75653a20476f6f646279657d5d7d5d0a2d2d2d0a48656c6c6f');
INSERT INTO wsserver_contents VALUES('ba5c3982b829c53a01a176fb0f0f21617c7c783c9c453f1e000c61eef46396ed',X'2d2d2d0a74657374733a205b7b70726f76696465723a206563686f7d5d0a2d2d2d0a48656c6c6f');
INSERT INTO wsserver_contents VALUES('435205e7ef4e406693ce85fb4bccce4819379838da75d3950d859ed3848671c5',X'2d2d2d0a74657374733a205b7b70726f76696465723a206563686f7d5d0a2d2d2d0a4869');
INSERT INTO wsserver_contents VALUES('7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880',X'42617365');
INSERT INTO wsserver_contents VALUES('b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88',X'43616e646964617465');
CREATE TABLE wsserver_uploads (
    digest TEXT NOT NULL,
    start BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (digest, start)
);
INSERT INTO wsserver_uploads VALUES('326e89526189dba677d2c51026d6195bc0180706f6cf2b90dd9b074e57c7cc4e',0,1798700999,X'4e6576657220707573686564');
CREATE TABLE wsserver_nodes (
    id TEXT PRIMARY KEY,
    heard BIGINT NOT NULL,
    -- A JSON object.
    node TEXT NOT NULL,
    -- Changes whenever `clients` does.
    edition BIGINT NOT NULL,
    clients BLOB NOT NULL
);
INSERT INTO wsserver_nodes VALUES('9fedccec03dc3e74',1798697402,'{"name":"example:34127","release":"0.2.0","level":3,"revision":33,"stamp":"71f1a0c82f0002e7","uptime":6.0,"is_stopped":true,"nameless":{}}',5,X'78011dca410ac4200c40d1bb641d82ad83d0b3481656b318b0a6c4c8ccf167e8eef3f83967d8648fe97c1da914a9e9ac801b82cbf449d3d5a49149556b8020df72dd5d9e23d04ee16ffa1962801980116ed3b6aabf750046c61c238ed5fb138902a3db1266fe01a55124ab');
CREATE TABLE wsserver_renders (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    servers BIGINT NOT NULL,
    replicas BIGINT NOT NULL,
    last TEXT NOT NULL,
    PRIMARY KEY (name, digest)
);
INSERT INTO wsserver_renders VALUES('worse','79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c',21,0,'2026-12-31T06:10:02Z');
INSERT INTO wsserver_renders VALUES('worse','f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2',179,0,'2026-12-31T06:10:02Z');
INSERT INTO wsserver_renders VALUES('offer','79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c',0,7,'2026-12-31T06:10:02Z');
INSERT INTO wsserver_renders VALUES('offer','f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2',0,10,'2026-12-31T06:10:02Z');
CREATE TABLE wsserver_counting (since BIGINT NOT NULL);
INSERT INTO wsserver_counting VALUES(1798697398);
CREATE TABLE wsserver_webhooks (
    id TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    stamp TEXT NOT NULL,
    holder TEXT NOT NULL,
    expires BIGINT NOT NULL
);
INSERT INTO wsserver_webhooks VALUES('de927913c8bca5874d056b3c42f4b20e5de794a3cb5640fdcf08b434d8a7c1e9',7,'0d3f19ffe162170e 2026-12-31T06:09:59Z','',0);
CREATE TABLE wsserver_verdicts (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    model TEXT NOT NULL,
    passed INTEGER NOT NULL,
    failures BIGINT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    PRIMARY KEY (name, digest, model)
);
INSERT INTO wsserver_verdicts VALUES('gate/echoed','761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41','',1,0,'2026-12-31T06:10:01Z','owner');
INSERT INTO wsserver_verdicts VALUES('gate/failing','c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031','',0,2,'2026-12-31T06:10:01Z','owner');
INSERT INTO wsserver_verdicts VALUES('gate/answered','1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479','openai:small',1,0,'2026-12-31T06:10:01Z','owner');
CREATE TABLE wsserver_steps (
    id BIGINT PRIMARY KEY,
    event TEXT NOT NULL,
    candidate INTEGER NOT NULL,
    salt TEXT NOT NULL,
    share INTEGER NOT NULL,
    since BIGINT NOT NULL,
    is_guarded INTEGER NOT NULL
);
INSERT INTO wsserver_steps VALUES(32,'started',2,'a5ddf94d6c3a3f9f',1000,24,1);
INSERT INTO wsserver_steps VALUES(35,'started',2,'d5c5dd795da84b6b',1000,27,1);
INSERT INTO wsserver_steps VALUES(38,'started',2,'fb235b3cc7355be9',1000,30,1);
INSERT INTO wsserver_steps VALUES(39,'completed',2,'a5ddf94d6c3a3f9f',1000,24,1);
INSERT INTO wsserver_steps VALUES(40,'ended',2,'d5c5dd795da84b6b',1000,27,1);
INSERT INTO wsserver_steps VALUES(41,'changed',2,'fb235b3cc7355be9',5000,33,1);
CREATE TABLE wsserver_sides (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    side TEXT NOT NULL,
    renders BIGINT NOT NULL,
    reports BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    failed_keys BIGINT NOT NULL,
    PRIMARY KEY (salt, since, side)
);
INSERT INTO wsserver_sides VALUES('d5c5dd795da84b6b',27,'base',179,179,0,0);
INSERT INTO wsserver_sides VALUES('d5c5dd795da84b6b',27,'candidate',21,21,21,21);
INSERT INTO wsserver_sides VALUES('d5c5dd795da84b6b',27,'keyless',0,0,0,0);
INSERT INTO wsserver_sides VALUES('fb235b3cc7355be9',33,'base',9,9,2,2);
INSERT INTO wsserver_sides VALUES('fb235b3cc7355be9',33,'candidate',7,7,3,3);
INSERT INTO wsserver_sides VALUES('fb235b3cc7355be9',33,'keyless',1,0,0,0);
CREATE TABLE wsserver_failed_keys (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    hash BIGINT NOT NULL,
    PRIMARY KEY (salt, since, hash)
);
INSERT INTO wsserver_failed_keys VALUES('fb235b3cc7355be9',33,2558608863925076077);
INSERT INTO wsserver_failed_keys VALUES('fb235b3cc7355be9',33,8041077353530369992);
INSERT INTO wsserver_failed_keys VALUES('fb235b3cc7355be9',33,6416374378865822116);
INSERT INTO wsserver_failed_keys VALUES('fb235b3cc7355be9',33,2064394787471637343);
INSERT INTO wsserver_failed_keys VALUES('fb235b3cc7355be9',33,4281590805315892756);
CREATE INDEX wsserver_moves_by_name ON wsserver_moves (name, id);
CREATE INDEX wsserver_labels_by_revision ON wsserver_labels (revision);
CREATE INDEX wsserver_moves_by_revision ON wsserver_moves (revision);
CREATE INDEX wsserver_steps_by_salt ON wsserver_steps (salt, since);
COMMIT;
