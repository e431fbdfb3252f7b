SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.wsserver_contents (
    digest text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.wsserver_head (
    revision bigint NOT NULL,
    stamp text NOT NULL
);
CREATE TABLE public.wsserver_labels (
    name text NOT NULL,
    label text NOT NULL,
    version integer,
    revision bigint NOT NULL,
    last_move bigint,
    rejected text NOT NULL
);
CREATE TABLE public.wsserver_moves (
    id bigint NOT NULL,
    revision bigint NOT NULL,
    name text NOT NULL,
    label text NOT NULL,
    from_version integer,
    to_version integer,
    is_new_version integer NOT NULL,
    back bigint
);
CREATE TABLE public.wsserver_schema (
    version integer NOT NULL
);
CREATE TABLE public.wsserver_uploads (
    digest text NOT NULL,
    start bigint NOT NULL,
    expires bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.wsserver_versions (
    name text NOT NULL,
    version integer NOT NULL,
    digest text NOT NULL,
    entry text NOT NULL,
    is_unpushed integer NOT NULL
);
CREATE TABLE public.wsserver_writes (
    revision bigint NOT NULL,
    stamp text NOT NULL,
    "time" text NOT NULL,
    author text NOT NULL,
    action text NOT NULL,
    message text
);
COPY public.wsserver_contents (digest, data) FROM stdin;
1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21	\\x2d2d2d0a74656d706c6174653a2066616c73650a2d2d2d0a7b7b206b657074207d7d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a
3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151	\\x3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e
3fba56b8131fa8f35af59ba9cff8561d90f3fcc39073062d145472717aee8718	\\x2d2d2d0a74657374733a206c6f73742e6373760a2d2d2d0a5374696c6c20736572766564
56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387	\\x524946460000000057415645
6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f	\\x4772656574207b7b206e616d65207d7d2e0a7b2520696e636c75646520225f746f6e652e6d642220257d
84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb	\\x89504e470d0a1a0a007f80ff
90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a	\\x4265207761726d2e0a
b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7	\\x5361766564206f6e2057696e646f77732c0a666f72207b7b206e616d65207d7d2e0a
c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90	\\x2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20746578742c2064656661756c743a20222054776f5c6e4c696e65732060606020227d0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20317d0a20202d207b6e616d653a2073686172652c20747970653a206e756d6265722c2064656661756c743a20302e357d0a20202d207b6e616d653a207374726963742c20747970653a20626f6f6c65616e2c2064656661756c743a2066616c73657d0a20202d207b6e616d653a206974656d732c20747970653a206c6973742c2064656661756c743a205b612c20625d7d0a20202d207b6e616d653a20757365722c20747970653a206f626a6563742c2064656661756c743a207b6e616d653a204164612c206c696b65733a20223c623e227d7d0a20202d207b6e616d653a206e6f74652c2072657175697265643a2066616c73657d0a2d2d2d0a7b7b2074657874207c207472696d207c207570706572207d7d207b7b2074657874207c206c6f776572207c20696e64656e74207d7d207b7b2074657874207c206c656e677468207d7d0a7b7b2074657874207c2066656e636528226d642229207d7d0a7b7b206e6f7465207c2064656661756c7428226e6f6e65222c207472756529207d7d207b7b206974656d73207c206a6f696e28222c202229207d7d207b7b206974656d735b305d207d7d207b7b2075736572207c20746f6a736f6e207d7d0a7b7b2075736572207d7d207b7b207368617265207d7d207b7b20737472696374207d7d207b7b20226c696e652220696620636f756e74203d3d203120656c736520226c696e657322207d7d0a20207b2520696620636f756e74203e203120616e64206e6f742073747269637420257d0a6d616e790a20207b2520656c69662022612220696e206974656d73206f72206e6f746520257d0a736f6d650a20207b2520656c736520257d0a6665770a20207b2520656e64696620257d0a7b2520666f72206974656d20696e206974656d7320257d0a7b7b206c6f6f702e696e646578207d7d2f7b7b206c6f6f702e6c656e677468207d7d207b7b206c6f6f702e726576696e64657830207d7d207b7b206c6f6f702e6669727374207d7d207b7b206c6f6f702e6c617374207d7d207b7b206974656d207d7d0a7b2520656c736520257d0a656d7074790a7b2520656e64666f7220257d0a7b2520666f72206b657920696e207573657220257d7b7b206b6579207d7d207b2520656e64666f7220257d0a7b252072617720257d7b7b206b657074207d7d7b2520656e6472617720257d207b23206e6f74206120636f6d6d656e7420237d0a
d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f	\\x4e6f7465732c207769746820616e20c3a90a
dcc38d02be76254e50e0e0df3f327f4f88ba0cfc1c4a251c2339cd0941e4403b	\\x2d2d2d0a74657374733a205b7b6465736372697074696f6e3a204f6c642c2070726f76696465723a206563686f7d5d0a2d2d2d0a48617320612063617365
ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b	\\x2d2d2d0a7469746c653a20436861740a6465736372697074696f6e3a20416e737765722061207175657374696f6e0a726573756c745f6465736372697074696f6e3a20496e2061207b7b20746f6e65207d7d20746f6e650a746167733a20737570706f72742c20636861740a636f6e6669673a207b6d6f64656c3a20736d616c6c2c2074656d70657261747572653a20302e322c2073747265616d3a20747275652c2073746f703a206e756c6c2c2072656c656173653a2022332e3130227d0a617267756d656e74733a0a20202d207b6e616d653a207175657374696f6e2c206465736372697074696f6e3a20576861742069732061736b65647d0a20202d207b6e616d653a20746f6e652c2064656661756c743a207761726d2c2063686f696365733a205b7761726d2c206472795d7d0a20202d207b6e616d653a206c616e67756167652c2064656661756c743a206e6f2c2073756767657374696f6e733a205b6e6f2c2073765d7d0a20202d207b6e616d653a20686973746f72792c20747970653a206d657373616765732c2072657175697265643a2066616c73657d0a2d2d2d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a4265207b7b20746f6e65207d7d2c20696e207b7b206c616e6775616765207d7d2e0a3c212d2d206d657373616765733a20686973746f7279202d2d3e0a3c212d2d20726f6c653a2075736572202d2d3e0a7b7b207175657374696f6e207d7d0a3c212d2d20726f6c653a20617373697374616e74202d2d3e0a57656c6c2c0a
8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d	\\x546f6e652032
bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864	\\x546f6e652033
88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4	\\x546f6e652034
9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5	\\x3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e2042726965666c792e
364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff	\\x4f6e6c7920612076657273696f6e
\.
COPY public.wsserver_head (revision, stamp) FROM stdin;
11	63a6a88f05f157c4
\.
COPY public.wsserver_labels (name, label, version, revision, last_move, rejected) FROM stdin;
cased	production	1	1	1	[]
cased	latest	1	1	\N	[]
language	production	1	1	3	[]
language	latest	1	1	\N	[]
noted	production	1	1	5	[]
noted	latest	1	1	\N	[]
team/chat	production	1	1	6	[]
team/chat	latest	1	1	\N	[]
two-words	production	1	1	7	[]
two-words	latest	1	1	\N	[]
greet	latest	4	4	\N	[]
greet	staging	2	5	12	[]
greet	preview	\N	7	14	[]
greet	production	3	8	15	[4]
verbatim	latest	\N	9	\N	[]
verbatim	production	\N	9	16	[]
media	production	2	10	17	[]
media	latest	2	10	\N	[]
draft	latest	1	11	\N	[]
\.
COPY public.wsserver_moves (id, revision, name, label, from_version, to_version, is_new_version, back) FROM stdin;
1	1	cased	production	\N	1	1	\N
2	1	greet	production	\N	1	1	\N
3	1	language	production	\N	1	1	\N
4	1	media	production	\N	1	1	\N
5	1	noted	production	\N	1	1	\N
6	1	team/chat	production	\N	1	1	\N
7	1	two-words	production	\N	1	1	\N
8	1	verbatim	production	\N	1	1	\N
9	2	greet	production	1	2	1	2
10	3	greet	production	2	3	1	9
11	4	greet	production	3	4	1	10
12	5	greet	staging	\N	2	0	\N
13	6	greet	preview	\N	2	0	\N
14	7	greet	preview	2	\N	0	13
15	8	greet	production	4	3	0	9
16	9	verbatim	production	1	\N	0	8
17	10	media	production	1	2	1	4
18	11	draft	latest	\N	1	1	\N
\.
COPY public.wsserver_schema (version) FROM stdin;
1
\.
COPY public.wsserver_uploads (digest, start, expires, data) FROM stdin;
326e89526189dba677d2c51026d6195bc0180706f6cf2b90dd9b074e57c7cc4e	0	1798700843	\\x4e6576657220707573686564
\.
COPY public.wsserver_versions (name, version, digest, entry, is_unpushed) FROM stdin;
cased	1	8d73d041f8a22a7ebbee5fc71df1762f59d744dc26a4d1ec1a64e05742436e09	{"name":"cased","digest":"8d73d041f8a22a7ebbee5fc71df1762f59d744dc26a4d1ec1a64e05742436e09","tags":[],"arguments":[],"path":"cased.md","source":"dcc38d02be76254e50e0e0df3f327f4f88ba0cfc1c4a251c2339cd0941e4403b","files":{}}	0
greet	1	c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f	{"name":"greet","digest":"c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a"}}	0
language	1	492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0	{"name":"language","digest":"492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0","tags":[],"arguments":[{"name":"text","type":"string","required":false,"default":" Two\\nLines ``` "},{"name":"count","type":"integer","required":false,"default":1},{"name":"share","type":"number","required":false,"default":0.5},{"name":"strict","type":"boolean","required":false,"default":false},{"name":"items","type":"list","required":false,"default":["a","b"]},{"name":"user","type":"object","required":false,"default":{"name":"Ada","likes":"<b>"}},{"name":"note","type":"string","required":false}],"path":"language.md","source":"c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90","files":{}}	0
media	1	65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375	{"name":"media","digest":"65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375","tags":[],"arguments":[],"path":"media.md","source":"3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"}}	0
noted	1	f4d6f03bed21c0803501d1621793143c8793bfb9b009c9183867fa410b47aac4	{"name":"noted","digest":"f4d6f03bed21c0803501d1621793143c8793bfb9b009c9183867fa410b47aac4","tags":[],"arguments":[],"path":"noted.md","source":"3fba56b8131fa8f35af59ba9cff8561d90f3fcc39073062d145472717aee8718","files":{}}	0
team/chat	1	ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288	{"name":"team/chat","digest":"ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288","title":"Chat","description":"Answer a question","tags":["support","chat"],"arguments":[{"name":"question","description":"What is asked","type":"string","required":true},{"name":"tone","type":"string","required":false,"default":"warm","choices":["warm","dry"]},{"name":"language","type":"string","required":false,"default":"no","suggestions":["no","sv"]},{"name":"history","type":"messages","required":false}],"path":"team/chat.md","source":"ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b","files":{}}	0
two-words	1	fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb	{"name":"two-words","digest":"fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"two words.md","source":"b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7","files":{}}	0
verbatim	1	67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f	{"name":"verbatim","digest":"67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f","tags":[],"arguments":[],"path":"verbatim.md","source":"1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21","files":{}}	0
greet	2	3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c	{"name":"greet","digest":"3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d"}}	0
greet	3	025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44	{"name":"greet","digest":"025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864"}}	0
greet	4	4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331	{"name":"greet","digest":"4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4"}}	0
media	2	1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c	{"name":"media","digest":"1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c","tags":[],"arguments":[],"path":"media.md","source":"9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"}}	1
draft	1	d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38	{"name":"draft","digest":"d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38","tags":[],"arguments":[],"path":"draft.md","source":"364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff","files":{}}	1
\.
COPY public.wsserver_writes (revision, stamp, "time", author, action, message) FROM stdin;
1	0f44dd220d49126e	2026-12-31T06:07:22Z	owner	push	First, with an é
2	2b7001c8f7d437f1	2026-12-31T06:07:22Z	owner	push	Tone 2
3	bbbe46f56e059ce9	2026-12-31T06:07:23Z	owner	push	Tone 3
4	18dcb67dcb26b8ee	2026-12-31T06:07:23Z	owner	push	Tone 4
5	37b40105a79da358	2026-12-31T06:07:23Z	owner	promote	\N
6	b9a9bccc17ea7ff3	2026-12-31T06:07:23Z	owner	promote	\N
7	f4abe42514b92d9f	2026-12-31T06:07:23Z	owner	unlabel	\N
8	15c2bbec071d1f6a	2026-12-31T06:07:23Z	owner	rollback	Too much
9	68639d192f1b41d6	2026-12-31T06:07:23Z	owner	archive	\N
10	c62b6266b0727d5d	2026-12-31T06:07:23Z	owner	publish	\N
11	63a6a88f05f157c4	2026-12-31T06:07:23Z	owner	publish	\N
\.
ALTER TABLE ONLY public.wsserver_contents
    ADD CONSTRAINT wsserver_contents_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.wsserver_labels
    ADD CONSTRAINT wsserver_labels_pkey PRIMARY KEY (name, label);
ALTER TABLE ONLY public.wsserver_moves
    ADD CONSTRAINT wsserver_moves_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wsserver_uploads
    ADD CONSTRAINT wsserver_uploads_pkey PRIMARY KEY (digest, start);
ALTER TABLE ONLY public.wsserver_versions
    ADD CONSTRAINT wsserver_versions_name_digest_key UNIQUE (name, digest);
ALTER TABLE ONLY public.wsserver_versions
    ADD CONSTRAINT wsserver_versions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY public.wsserver_writes
    ADD CONSTRAINT wsserver_writes_pkey PRIMARY KEY (revision);
CREATE INDEX wsserver_labels_by_revision ON public.wsserver_labels USING btree (revision);
CREATE INDEX wsserver_moves_by_name ON public.wsserver_moves USING btree (name, id);
