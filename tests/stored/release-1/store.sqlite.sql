PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE wsserver_schema (version INTEGER NOT NULL);
INSERT INTO wsserver_schema VALUES(1);
CREATE TABLE wsserver_head (revision BIGINT NOT NULL, stamp TEXT NOT NULL);
INSERT INTO wsserver_head VALUES(11,'d62f4568d9b2e6f2');
CREATE TABLE wsserver_writes (
    revision BIGINT PRIMARY KEY,
    stamp TEXT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    message TEXT
);
INSERT INTO wsserver_writes VALUES(1,'8e08f1b79ada8331','2026-12-31T06:07:22Z','owner','push','First, with an é');
INSERT INTO wsserver_writes VALUES(2,'3653e31a2b160ccc','2026-12-31T06:07:22Z','owner','push','Tone 2');
INSERT INTO wsserver_writes VALUES(3,'c0e56e43a83277bd','2026-12-31T06:07:22Z','owner','push','Tone 3');
INSERT INTO wsserver_writes VALUES(4,'399f53d2c09575ae','2026-12-31T06:07:22Z','owner','push','Tone 4');
INSERT INTO wsserver_writes VALUES(5,'f592c5111d933b94','2026-12-31T06:07:22Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(6,'ff6aa2727a021a20','2026-12-31T06:07:22Z','owner','promote',NULL);
INSERT INTO wsserver_writes VALUES(7,'b6fec1abb66a70ec','2026-12-31T06:07:22Z','owner','unlabel',NULL);
INSERT INTO wsserver_writes VALUES(8,'0de113ef93ac84c9','2026-12-31T06:07:22Z','owner','rollback','Too much');
INSERT INTO wsserver_writes VALUES(9,'e7b8a8f75549a5c4','2026-12-31T06:07:22Z','owner','archive',NULL);
INSERT INTO wsserver_writes VALUES(10,'cdd4f08f07d82ad6','2026-12-31T06:07:22Z','owner','publish',NULL);
INSERT INTO wsserver_writes VALUES(11,'d62f4568d9b2e6f2','2026-12-31T06:07:22Z','owner','publish',NULL);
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
INSERT INTO wsserver_moves VALUES(1,1,'cased','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(2,1,'greet','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(3,1,'language','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(4,1,'media','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(5,1,'noted','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(6,1,'team/chat','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(7,1,'two-words','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(8,1,'verbatim','production',NULL,1,1,NULL);
INSERT INTO wsserver_moves VALUES(9,2,'greet','production',1,2,1,2);
INSERT INTO wsserver_moves VALUES(10,3,'greet','production',2,3,1,9);
INSERT INTO wsserver_moves VALUES(11,4,'greet','production',3,4,1,10);
INSERT INTO wsserver_moves VALUES(12,5,'greet','staging',NULL,2,0,NULL);
INSERT INTO wsserver_moves VALUES(13,6,'greet','preview',NULL,2,0,NULL);
INSERT INTO wsserver_moves VALUES(14,7,'greet','preview',2,NULL,0,13);
INSERT INTO wsserver_moves VALUES(15,8,'greet','production',4,3,0,9);
INSERT INTO wsserver_moves VALUES(16,9,'verbatim','production',1,NULL,0,8);
INSERT INTO wsserver_moves VALUES(17,10,'media','production',1,2,1,4);
INSERT INTO wsserver_moves VALUES(18,11,'draft','latest',NULL,1,1,NULL);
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
INSERT INTO wsserver_versions VALUES('cased',1,'8d73d041f8a22a7ebbee5fc71df1762f59d744dc26a4d1ec1a64e05742436e09','{"name":"cased","digest":"8d73d041f8a22a7ebbee5fc71df1762f59d744dc26a4d1ec1a64e05742436e09","tags":[],"arguments":[],"path":"cased.md","source":"dcc38d02be76254e50e0e0df3f327f4f88ba0cfc1c4a251c2339cd0941e4403b","files":{}}',0);
INSERT INTO wsserver_versions VALUES('greet',1,'c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f','{"name":"greet","digest":"c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a"}}',0);
INSERT INTO wsserver_versions VALUES('language',1,'492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0','{"name":"language","digest":"492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0","tags":[],"arguments":[{"name":"text","type":"string","required":false,"default":" Two\nLines ``` "},{"name":"count","type":"integer","required":false,"default":1},{"name":"share","type":"number","required":false,"default":0.5},{"name":"strict","type":"boolean","required":false,"default":false},{"name":"items","type":"list","required":false,"default":["a","b"]},{"name":"user","type":"object","required":false,"default":{"name":"Ada","likes":"<b>"}},{"name":"note","type":"string","required":false}],"path":"language.md","source":"c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90","files":{}}',0);
INSERT INTO wsserver_versions VALUES('media',1,'65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375','{"name":"media","digest":"65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375","tags":[],"arguments":[],"path":"media.md","source":"3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"}}',0);
INSERT INTO wsserver_versions VALUES('noted',1,'f4d6f03bed21c0803501d1621793143c8793bfb9b009c9183867fa410b47aac4','{"name":"noted","digest":"f4d6f03bed21c0803501d1621793143c8793bfb9b009c9183867fa410b47aac4","tags":[],"arguments":[],"path":"noted.md","source":"3fba56b8131fa8f35af59ba9cff8561d90f3fcc39073062d145472717aee8718","files":{}}',0);
INSERT INTO wsserver_versions VALUES('team/chat',1,'ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288','{"name":"team/chat","digest":"ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288","title":"Chat","description":"Answer a question","tags":["support","chat"],"arguments":[{"name":"question","description":"What is asked","type":"string","required":true},{"name":"tone","type":"string","required":false,"default":"warm","choices":["warm","dry"]},{"name":"language","type":"string","required":false,"default":"no","suggestions":["no","sv"]},{"name":"history","type":"messages","required":false}],"path":"team/chat.md","source":"ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b","files":{}}',0);
INSERT INTO wsserver_versions VALUES('two-words',1,'fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb','{"name":"two-words","digest":"fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"two words.md","source":"b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7","files":{}}',0);
INSERT INTO wsserver_versions VALUES('verbatim',1,'67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f','{"name":"verbatim","digest":"67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f","tags":[],"arguments":[],"path":"verbatim.md","source":"1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21","files":{}}',0);
INSERT INTO wsserver_versions VALUES('greet',2,'3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c','{"name":"greet","digest":"3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d"}}',0);
INSERT INTO wsserver_versions VALUES('greet',3,'025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44','{"name":"greet","digest":"025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864"}}',0);
INSERT INTO wsserver_versions VALUES('greet',4,'4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331','{"name":"greet","digest":"4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4"}}',0);
INSERT INTO wsserver_versions VALUES('media',2,'1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c','{"name":"media","digest":"1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c","tags":[],"arguments":[],"path":"media.md","source":"9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"}}',1);
INSERT INTO wsserver_versions VALUES('draft',1,'d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38','{"name":"draft","digest":"d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38","tags":[],"arguments":[],"path":"draft.md","source":"364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff","files":{}}',1);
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
INSERT INTO wsserver_labels VALUES('cased','production',1,1,1,'[]');
INSERT INTO wsserver_labels VALUES('cased','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('greet','production',3,8,15,'[4]');
INSERT INTO wsserver_labels VALUES('greet','latest',4,4,NULL,'[]');
INSERT INTO wsserver_labels VALUES('language','production',1,1,3,'[]');
INSERT INTO wsserver_labels VALUES('language','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('media','production',2,10,17,'[]');
INSERT INTO wsserver_labels VALUES('media','latest',2,10,NULL,'[]');
INSERT INTO wsserver_labels VALUES('noted','production',1,1,5,'[]');
INSERT INTO wsserver_labels VALUES('noted','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('team/chat','production',1,1,6,'[]');
INSERT INTO wsserver_labels VALUES('team/chat','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('two-words','production',1,1,7,'[]');
INSERT INTO wsserver_labels VALUES('two-words','latest',1,1,NULL,'[]');
INSERT INTO wsserver_labels VALUES('verbatim','production',NULL,9,16,'[]');
INSERT INTO wsserver_labels VALUES('verbatim','latest',NULL,9,NULL,'[]');
INSERT INTO wsserver_labels VALUES('greet','staging',2,5,12,'[]');
INSERT INTO wsserver_labels VALUES('greet','preview',NULL,7,14,'[]');
INSERT INTO wsserver_labels VALUES('draft','latest',1,11,NULL,'[]');
CREATE TABLE wsserver_contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
INSERT INTO wsserver_contents VALUES('1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21',X'2d2d2d0a74656d706c6174653a2066616c73650a2d2d2d0a7b7b206b657074207d7d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a');
INSERT INTO wsserver_contents VALUES('3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151',X'3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e');
INSERT INTO wsserver_contents VALUES('3fba56b8131fa8f35af59ba9cff8561d90f3fcc39073062d145472717aee8718',X'2d2d2d0a74657374733a206c6f73742e6373760a2d2d2d0a5374696c6c20736572766564');
INSERT INTO wsserver_contents VALUES('56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387',X'524946460000000057415645');
INSERT INTO wsserver_contents VALUES('6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f',X'4772656574207b7b206e616d65207d7d2e0a7b2520696e636c75646520225f746f6e652e6d642220257d');
INSERT INTO wsserver_contents VALUES('84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb',X'89504e470d0a1a0a007f80ff');
INSERT INTO wsserver_contents VALUES('90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a',X'4265207761726d2e0a');
INSERT INTO wsserver_contents VALUES('b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7',X'5361766564206f6e2057696e646f77732c0a666f72207b7b206e616d65207d7d2e0a');
INSERT INTO wsserver_contents VALUES('c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90',X'2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20746578742c2064656661756c743a20222054776f5c6e4c696e65732060606020227d0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20317d0a20202d207b6e616d653a2073686172652c20747970653a206e756d6265722c2064656661756c743a20302e357d0a20202d207b6e616d653a207374726963742c20747970653a20626f6f6c65616e2c2064656661756c743a2066616c73657d0a20202d207b6e616d653a206974656d732c20747970653a206c6973742c2064656661756c743a205b612c20625d7d0a20202d207b6e616d653a20757365722c20747970653a206f626a6563742c2064656661756c743a207b6e616d653a204164612c206c696b65733a20223c623e227d7d0a20202d207b6e616d653a206e6f74652c2072657175697265643a2066616c73657d0a2d2d2d0a7b7b2074657874207c207472696d207c207570706572207d7d207b7b2074657874207c206c6f776572207c20696e64656e74207d7d207b7b2074657874207c206c656e677468207d7d0a7b7b2074657874207c2066656e636528226d642229207d7d0a7b7b206e6f7465207c2064656661756c7428226e6f6e65222c207472756529207d7d207b7b206974656d73207c206a6f696e28222c202229207d7d207b7b206974656d735b305d207d7d207b7b2075736572207c20746f6a736f6e207d7d0a7b7b2075736572207d7d207b7b207368617265207d7d207b7b20737472696374207d7d207b7b20226c696e652220696620636f756e74203d3d203120656c736520226c696e657322207d7d0a20207b2520696620636f756e74203e203120616e64206e6f742073747269637420257d0a6d616e790a20207b2520656c69662022612220696e206974656d73206f72206e6f746520257d0a736f6d650a20207b2520656c736520257d0a6665770a20207b2520656e64696620257d0a7b2520666f72206974656d20696e206974656d7320257d0a7b7b206c6f6f702e696e646578207d7d2f7b7b206c6f6f702e6c656e677468207d7d207b7b206c6f6f702e726576696e64657830207d7d207b7b206c6f6f702e6669727374207d7d207b7b206c6f6f702e6c617374207d7d207b7b206974656d207d7d0a7b2520656c736520257d0a656d7074790a7b2520656e64666f7220257d0a7b2520666f72206b657920696e207573657220257d7b7b206b6579207d7d207b2520656e64666f7220257d0a7b252072617720257d7b7b206b657074207d7d7b2520656e6472617720257d207b23206e6f74206120636f6d6d656e7420237d0a');
INSERT INTO wsserver_contents VALUES('d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f',X'4e6f7465732c207769746820616e20c3a90a');
INSERT INTO wsserver_contents VALUES('dcc38d02be76254e50e0e0df3f327f4f88ba0cfc1c4a251c2339cd0941e4403b',X'2d2d2d0a74657374733a205b7b6465736372697074696f6e3a204f6c642c2070726f76696465723a206563686f7d5d0a2d2d2d0a48617320612063617365');
INSERT INTO wsserver_contents VALUES('ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b',X'2d2d2d0a7469746c653a20436861740a6465736372697074696f6e3a20416e737765722061207175657374696f6e0a726573756c745f6465736372697074696f6e3a20496e2061207b7b20746f6e65207d7d20746f6e650a746167733a20737570706f72742c20636861740a636f6e6669673a207b6d6f64656c3a20736d616c6c2c2074656d70657261747572653a20302e322c2073747265616d3a20747275652c2073746f703a206e756c6c2c2072656c656173653a2022332e3130227d0a617267756d656e74733a0a20202d207b6e616d653a207175657374696f6e2c206465736372697074696f6e3a20576861742069732061736b65647d0a20202d207b6e616d653a20746f6e652c2064656661756c743a207761726d2c2063686f696365733a205b7761726d2c206472795d7d0a20202d207b6e616d653a206c616e67756167652c2064656661756c743a206e6f2c2073756767657374696f6e733a205b6e6f2c2073765d7d0a20202d207b6e616d653a20686973746f72792c20747970653a206d657373616765732c2072657175697265643a2066616c73657d0a2d2d2d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a4265207b7b20746f6e65207d7d2c20696e207b7b206c616e6775616765207d7d2e0a3c212d2d206d657373616765733a20686973746f7279202d2d3e0a3c212d2d20726f6c653a2075736572202d2d3e0a7b7b207175657374696f6e207d7d0a3c212d2d20726f6c653a20617373697374616e74202d2d3e0a57656c6c2c0a');
INSERT INTO wsserver_contents VALUES('8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d',X'546f6e652032');
INSERT INTO wsserver_contents VALUES('bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864',X'546f6e652033');
INSERT INTO wsserver_contents VALUES('88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4',X'546f6e652034');
INSERT INTO wsserver_contents VALUES('9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5',X'3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e2042726965666c792e');
INSERT INTO wsserver_contents VALUES('364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff',X'4f6e6c7920612076657273696f6e');
CREATE TABLE wsserver_uploads (
    digest TEXT NOT NULL,
    start BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (digest, start)
);
INSERT INTO wsserver_uploads VALUES('326e89526189dba677d2c51026d6195bc0180706f6cf2b90dd9b074e57c7cc4e',0,1798700842,X'4e6576657220707573686564');
CREATE INDEX wsserver_moves_by_name ON wsserver_moves (name, id);
CREATE INDEX wsserver_labels_by_revision ON wsserver_labels (revision);
COMMIT;
