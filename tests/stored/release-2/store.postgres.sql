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
CREATE TABLE public.wsserver_counting (
    since bigint NOT NULL
);
CREATE TABLE public.wsserver_failed_keys (
    salt text NOT NULL,
    since bigint NOT NULL,
    hash bigint NOT NULL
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
CREATE TABLE public.wsserver_nodes (
    id text NOT NULL,
    heard bigint NOT NULL,
    node text NOT NULL,
    edition bigint NOT NULL,
    clients bytea NOT NULL
);
CREATE TABLE public.wsserver_renders (
    name text NOT NULL,
    digest text NOT NULL,
    servers bigint NOT NULL,
    replicas bigint NOT NULL,
    last text NOT NULL
);
CREATE TABLE public.wsserver_schema (
    version integer NOT NULL
);
CREATE TABLE public.wsserver_sides (
    salt text NOT NULL,
    since bigint NOT NULL,
    side text NOT NULL,
    renders bigint NOT NULL,
    reports bigint NOT NULL,
    failures bigint NOT NULL,
    failed_keys bigint NOT NULL
);
CREATE TABLE public.wsserver_steps (
    id bigint NOT NULL,
    event text NOT NULL,
    candidate integer NOT NULL,
    salt text NOT NULL,
    share integer NOT NULL,
    since bigint NOT NULL,
    is_guarded integer NOT NULL
);
CREATE TABLE public.wsserver_uploads (
    digest text NOT NULL,
    start bigint NOT NULL,
    expires bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.wsserver_verdicts (
    name text NOT NULL,
    digest text NOT NULL,
    model text NOT NULL,
    passed integer NOT NULL,
    failures bigint NOT NULL,
    "time" text NOT NULL,
    author text NOT NULL
);
CREATE TABLE public.wsserver_versions (
    name text NOT NULL,
    version integer NOT NULL,
    digest text NOT NULL,
    entry text NOT NULL,
    is_unpushed integer NOT NULL
);
CREATE TABLE public.wsserver_webhooks (
    id text NOT NULL,
    revision bigint NOT NULL,
    stamp text NOT NULL,
    holder text NOT NULL,
    expires bigint NOT NULL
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
3fef69db0eb707bc19c9ac00284fb105cfe2d2dd5c57517878b2bd2174aeede5	\\x2d2d2d0a74656d706c6174653a206a696e6a610a6d61726b6572733a2066616c73650a656e64696e673a20222e6a32220a73657474696e67733a20225f6a696e6a612e79616d6c220a2d2d2d0a7b2520696d706f727420225f6d6163726f732e6a3222206173206d20257d7b23204120636f6d6d656e7420237d0a7b2520666f72206e6f746520696e206e6f746573206966206e6f74652e7075626c696320257d0a7b7b206d2e6c696e65286c6f6f702e696e6465782c206e6f74652e746578742e73747269702829207c207469746c6529207d7d0a7b2520656e64666f7220257d0a416c6c3a207b7b206e6f746573207d7d0a
3a52e4871a76dfa2e0b60767945ce76209e6bed6dd148c612bc93354c59bc4e5	\\x7472696d5f626c6f636b733a20747275650a
47e74d2a5bfe6057157f1204f512dd975cf714e7118d80d98b02c47d2cfb9c7a	\\x7b25206d6163726f206c696e65286e2c20746578742920257d7b7b206e207d7d2e207b7b2074657874207d7d7b2520656e646d6163726f20257d0a
6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f	\\x4772656574207b7b206e616d65207d7d2e0a7b2520696e636c75646520225f746f6e652e6d642220257d
90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a	\\x4265207761726d2e0a
c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90	\\x2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20746578742c2064656661756c743a20222054776f5c6e4c696e65732060606020227d0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20317d0a20202d207b6e616d653a2073686172652c20747970653a206e756d6265722c2064656661756c743a20302e357d0a20202d207b6e616d653a207374726963742c20747970653a20626f6f6c65616e2c2064656661756c743a2066616c73657d0a20202d207b6e616d653a206974656d732c20747970653a206c6973742c2064656661756c743a205b612c20625d7d0a20202d207b6e616d653a20757365722c20747970653a206f626a6563742c2064656661756c743a207b6e616d653a204164612c206c696b65733a20223c623e227d7d0a20202d207b6e616d653a206e6f74652c2072657175697265643a2066616c73657d0a2d2d2d0a7b7b2074657874207c207472696d207c207570706572207d7d207b7b2074657874207c206c6f776572207c20696e64656e74207d7d207b7b2074657874207c206c656e677468207d7d0a7b7b2074657874207c2066656e636528226d642229207d7d0a7b7b206e6f7465207c2064656661756c7428226e6f6e65222c207472756529207d7d207b7b206974656d73207c206a6f696e28222c202229207d7d207b7b206974656d735b305d207d7d207b7b2075736572207c20746f6a736f6e207d7d0a7b7b2075736572207d7d207b7b207368617265207d7d207b7b20737472696374207d7d207b7b20226c696e652220696620636f756e74203d3d203120656c736520226c696e657322207d7d0a20207b2520696620636f756e74203e203120616e64206e6f742073747269637420257d0a6d616e790a20207b2520656c69662022612220696e206974656d73206f72206e6f746520257d0a736f6d650a20207b2520656c736520257d0a6665770a20207b2520656e64696620257d0a7b2520666f72206974656d20696e206974656d7320257d0a7b7b206c6f6f702e696e646578207d7d2f7b7b206c6f6f702e6c656e677468207d7d207b7b206c6f6f702e726576696e64657830207d7d207b7b206c6f6f702e6669727374207d7d207b7b206c6f6f702e6c617374207d7d207b7b206974656d207d7d0a7b2520656c736520257d0a656d7074790a7b2520656e64666f7220257d0a7b2520666f72206b657920696e207573657220257d7b7b206b6579207d7d207b2520656e64666f7220257d0a7b252072617720257d7b7b206b657074207d7d7b2520656e6472617720257d207b23206e6f74206120636f6d6d656e7420237d0a
890ac32b9c662abc1617508b3a0c861318032d84570d25de18ab0b50ca0050dc	\\x2d2d2d0a617267756d656e74733a0a20202d207b6e616d653a20706963747572652c20747970653a20696d6167657d0a20202d207b6e616d653a20646f63756d656e742c20747970653a2066696c652c2072657175697265643a2066616c73657d0a20202d207b6e616d653a2065787472612c20747970653a20616e792c2072657175697265643a2066616c73657d0a2d2d2d0a4c6f6f6b2e207b7b206578747261207d7d207b7b205b747275652c206e6f6e655d207d7d0a3c212d2d206174746163683a207b7b2070696374757265207d7d202d2d3e0a3c212d2d206174746163683a207b7b20646f63756d656e74207d7d202d2d3e0a
3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151	\\x3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e
84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb	\\x89504e470d0a1a0a007f80ff
56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387	\\x524946460000000057415645
d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f	\\x4e6f7465732c207769746820616e20c3a90a
cc116a468cf79277e4b96e4abfc128d5d7931163a37ffd7c51c0dcca50de1331	\\x2d2d2d0a74656d706c6174653a206a696e6a610a6c73747269705f626c6f636b733a20747275650a617267756d656e74733a0a20202d207b6e616d653a20636f756e742c20747970653a20696e74656765722c2064656661756c743a20327d0a2d2d2d0a3c212d2d20726f6c653a20646576656c6f7065722c206361636865202d2d3e0a7b23204120636f6d6d656e7420237d0a20207b2520736574206d6f7374203d20636f756e74202d203120257d0a4174206d6f7374207b7b206d6f7374207d7d207b7b205b747275652c206e6f6e655d207d7d207b7b207b2762273a20273c272c202761273a20317d207c20746f6a736f6e207d7d0a
ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b	\\x2d2d2d0a7469746c653a20436861740a6465736372697074696f6e3a20416e737765722061207175657374696f6e0a726573756c745f6465736372697074696f6e3a20496e2061207b7b20746f6e65207d7d20746f6e650a746167733a20737570706f72742c20636861740a636f6e6669673a207b6d6f64656c3a20736d616c6c2c2074656d70657261747572653a20302e322c2073747265616d3a20747275652c2073746f703a206e756c6c2c2072656c656173653a2022332e3130227d0a617267756d656e74733a0a20202d207b6e616d653a207175657374696f6e2c206465736372697074696f6e3a20576861742069732061736b65647d0a20202d207b6e616d653a20746f6e652c2064656661756c743a207761726d2c2063686f696365733a205b7761726d2c206472795d7d0a20202d207b6e616d653a206c616e67756167652c2064656661756c743a206e6f2c2073756767657374696f6e733a205b6e6f2c2073765d7d0a20202d207b6e616d653a20686973746f72792c20747970653a206d657373616765732c2072657175697265643a2066616c73657d0a2d2d2d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a4265207b7b20746f6e65207d7d2c20696e207b7b206c616e6775616765207d7d2e0a3c212d2d206d657373616765733a20686973746f7279202d2d3e0a3c212d2d20726f6c653a2075736572202d2d3e0a7b7b207175657374696f6e207d7d0a3c212d2d20726f6c653a20617373697374616e74202d2d3e0a57656c6c2c0a
b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7	\\x5361766564206f6e2057696e646f77732c0a666f72207b7b206e616d65207d7d2e0a
1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21	\\x2d2d2d0a74656d706c6174653a2066616c73650a2d2d2d0a7b7b206b657074207d7d0a3c212d2d20726f6c653a2073797374656d202d2d3e0a
8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d	\\x546f6e652032
bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864	\\x546f6e652033
88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4	\\x546f6e652034
9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5	\\x3c212d2d206174746163683a205f646f742e706e67202d2d3e0a3c212d2d206174746163683a205f626565702e776176202d2d3e0a3c212d2d206174746163683a205f6e6f7465732e747874202d2d3e0a44657363726962652074686573652e2042726965666c792e
364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff	\\x4f6e6c7920612076657273696f6e
c939327ca16dcf97ca32521d8b834bf1de16573d21deda3bb2a337cf403787a6	\\x476f6f64
6fe7d7112caaba1b1bc7bfa656974ac4016cc525a7286117494f5b29dfec1f77	\\x426164
d88f6d8372f4d54ecfa210948ad8f8fccf83984881e298b673c8f1a941e2aa33	\\x4f6e6365
399995195162620c9a14b0f8e6635766da9805f833933b996081bad3edd5e63b	\\x2d2d2d0a74657374733a205b7b70726f76696465723a206563686f2c206173736572743a205b7b747970653a20636f6e7461696e732c2076616c75653a2048656c6c6f7d5d7d5d0a2d2d2d0a48656c6c6f
d4a9e2a8106f02c8ca80daf3abe43e07dfe5bbbe61830dc36824c569ed207c48	\\x2d2d2d0a74657374733a205b7b6465736372697074696f6e3a20416e7920616e737765722077696c6c20646f7d5d0a2d2d2d0a48656c6c6f
d9f934915f17a3eee6183823598e2914660b00bb1b1c0b2e995b4009ba609595	\\x2d2d2d0a74657374733a205b7b70726f76696465723a206563686f2c206173736572743a205b7b747970653a20636f6e7461696e732c2076616c75653a20476f6f646279657d5d7d5d0a2d2d2d0a48656c6c6f
ba5c3982b829c53a01a176fb0f0f21617c7c783c9c453f1e000c61eef46396ed	\\x2d2d2d0a74657374733a205b7b70726f76696465723a206563686f7d5d0a2d2d2d0a48656c6c6f
435205e7ef4e406693ce85fb4bccce4819379838da75d3950d859ed3848671c5	\\x2d2d2d0a74657374733a205b7b70726f76696465723a206563686f7d5d0a2d2d2d0a4869
7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880	\\x42617365
b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88	\\x43616e646964617465
\.
COPY public.wsserver_counting (since) FROM stdin;
1798697403
\.
COPY public.wsserver_failed_keys (salt, since, hash) FROM stdin;
46da644a13e3bcc5	33	6831127237030267414
46da644a13e3bcc5	33	5011530647398017761
46da644a13e3bcc5	33	3233903381777178210
46da644a13e3bcc5	33	5814538894597548947
46da644a13e3bcc5	33	5312665889493610746
\.
COPY public.wsserver_head (revision, stamp) FROM stdin;
33	6adaade0440dc35d
\.
COPY public.wsserver_labels (name, label, version, revision, last_move, rejected) FROM stdin;
answer	production	1	1	1	[]
answer	latest	1	1	\N	[]
language	production	1	1	3	[]
language	latest	1	1	\N	[]
look	production	1	1	4	[]
look	latest	1	1	\N	[]
steps	production	1	1	6	[]
steps	latest	1	1	\N	[]
team/chat	production	1	1	7	[]
team/chat	latest	1	1	\N	[]
two-words	production	1	1	8	[]
two-words	latest	1	1	\N	[]
greet	latest	4	4	\N	[]
greet	staging	2	5	13	[]
greet	preview	\N	7	15	[]
greet	production	3	8	16	[4]
verbatim	latest	\N	9	\N	[]
verbatim	production	\N	9	17	[]
media	production	2	10	18	[]
media	latest	2	10	\N	[]
draft	latest	1	11	\N	[]
reverted	latest	2	13	\N	[]
reverted	undone	2	14	22	[]
reverted	production	1	15	23	[2]
once	production	1	16	24	[]
once	latest	1	16	\N	[]
gate/echoed	tested	1	17	25	[]
gate/echoed	latest	1	17	\N	[]
gate/answered	tested	1	18	26	[]
gate/answered	latest	1	18	\N	[]
gate/failing	tested	1	19	27	[]
gate/failing	latest	1	19	\N	[]
gate/untried	tested	1	20	28	[]
gate/untried	latest	1	20	\N	[]
gate/skipped	production	1	21	29	[]
gate/skipped	latest	1	21	\N	[]
completed	next	2	23	31	[]
completed	latest	2	23	\N	[]
worse	next	2	26	34	[]
worse	latest	2	26	\N	[]
offer	next	2	29	37	[]
offer	latest	2	29	\N	[]
completed	production	2	31	39	[]
worse	production	1	32	40	[2]
offer	production	1	33	41	[]
\.
COPY public.wsserver_moves (id, revision, name, label, from_version, to_version, is_new_version, back) FROM stdin;
1	1	answer	production	\N	1	1	\N
2	1	greet	production	\N	1	1	\N
3	1	language	production	\N	1	1	\N
4	1	look	production	\N	1	1	\N
5	1	media	production	\N	1	1	\N
6	1	steps	production	\N	1	1	\N
7	1	team/chat	production	\N	1	1	\N
8	1	two-words	production	\N	1	1	\N
9	1	verbatim	production	\N	1	1	\N
10	2	greet	production	1	2	1	2
11	3	greet	production	2	3	1	10
12	4	greet	production	3	4	1	11
13	5	greet	staging	\N	2	0	\N
14	6	greet	preview	\N	2	0	\N
15	7	greet	preview	2	\N	0	14
16	8	greet	production	4	3	0	10
17	9	verbatim	production	1	\N	0	9
18	10	media	production	1	2	1	5
19	11	draft	latest	\N	1	1	\N
20	12	reverted	production	\N	1	1	\N
21	13	reverted	production	1	2	1	20
22	14	reverted	undone	\N	2	0	\N
23	15	reverted	production	2	1	0	\N
24	16	once	production	\N	1	1	\N
25	17	gate/echoed	tested	\N	1	1	\N
26	18	gate/answered	tested	\N	1	1	\N
27	19	gate/failing	tested	\N	1	1	\N
28	20	gate/untried	tested	\N	1	1	\N
29	21	gate/skipped	production	\N	1	1	\N
30	22	completed	production	\N	1	1	\N
31	23	completed	next	\N	2	1	\N
32	24	completed	production	1	1	0	\N
33	25	worse	production	\N	1	1	\N
34	26	worse	next	\N	2	1	\N
35	27	worse	production	1	1	0	\N
36	28	offer	production	\N	1	1	\N
37	29	offer	next	\N	2	1	\N
38	30	offer	production	1	1	0	\N
39	31	completed	production	1	2	0	32
40	32	worse	production	2	1	0	\N
41	33	offer	production	1	1	0	\N
\.
COPY public.wsserver_nodes (id, heard, node, edition, clients) FROM stdin;
6e32f346298b498e	1798697408	{"name":"example:40933","release":"0.2.0","level":3,"revision":33,"stamp":"6adaade0440dc35d","uptime":5.3,"is_stopped":true,"nameless":{}}	5	\\x78011dca410a03210c46e1bbfceb2069d3cef42ee242348b82d52146dae37798dde3e3c5182179df443397c7ab6ecc3be846709d3ec3f4615a8369195641d05ffe1c4daf83c33df069e3dbd540114884c3465dc5dfa383245114a1be5abbe2194e715b9a52fa036c5a241c
\.
COPY public.wsserver_renders (name, digest, servers, replicas, last) FROM stdin;
worse	79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c	22	0	2026-12-31T06:10:07Z
worse	f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2	178	0	2026-12-31T06:10:07Z
offer	79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c	0	6	2026-12-31T06:10:08Z
offer	f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2	0	11	2026-12-31T06:10:08Z
\.
COPY public.wsserver_schema (version) FROM stdin;
2
\.
COPY public.wsserver_sides (salt, since, side, renders, reports, failures, failed_keys) FROM stdin;
04f8a1e75b4f9818	27	base	178	178	0	0
04f8a1e75b4f9818	27	keyless	0	0	0	0
04f8a1e75b4f9818	27	candidate	22	22	22	22
46da644a13e3bcc5	33	keyless	1	0	0	0
46da644a13e3bcc5	33	base	10	10	3	3
46da644a13e3bcc5	33	candidate	6	6	2	2
\.
COPY public.wsserver_steps (id, event, candidate, salt, share, since, is_guarded) FROM stdin;
32	started	2	111d6d197628bd40	1000	24	1
35	started	2	04f8a1e75b4f9818	1000	27	1
38	started	2	46da644a13e3bcc5	1000	30	1
39	completed	2	111d6d197628bd40	1000	24	1
40	ended	2	04f8a1e75b4f9818	1000	27	1
41	changed	2	46da644a13e3bcc5	5000	33	1
\.
COPY public.wsserver_uploads (digest, start, expires, data) FROM stdin;
326e89526189dba677d2c51026d6195bc0180706f6cf2b90dd9b074e57c7cc4e	0	1798701005	\\x4e6576657220707573686564
\.
COPY public.wsserver_verdicts (name, digest, model, passed, failures, "time", author) FROM stdin;
gate/answered	1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479	openai:small	1	0	2026-12-31T06:10:06Z	owner
gate/echoed	761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41		1	0	2026-12-31T06:10:06Z	owner
gate/failing	c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031		0	2	2026-12-31T06:10:06Z	owner
\.
COPY public.wsserver_versions (name, version, digest, entry, is_unpushed) FROM stdin;
answer	1	11707e992bf83d8ab429281c4fdd98826aa88038e17e2db63341b4010b3b44fe	{"name":"answer","digest":"11707e992bf83d8ab429281c4fdd98826aa88038e17e2db63341b4010b3b44fe","tags":[],"arguments":[{"name":"notes","type":"any","required":false}],"path":"answer.md","source":"3fef69db0eb707bc19c9ac00284fb105cfe2d2dd5c57517878b2bd2174aeede5","files":{"_jinja.yaml":"3a52e4871a76dfa2e0b60767945ce76209e6bed6dd148c612bc93354c59bc4e5","_macros.j2":"47e74d2a5bfe6057157f1204f512dd975cf714e7118d80d98b02c47d2cfb9c7a"},"level":3,"checksum":"1271c530bb36b6d1"}	0
greet	1	c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f	{"name":"greet","digest":"c328de09b10c77bdfff584805e55c3a7ba92eb69afc77457388f5a9336683d7f","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"90a2cc61546a1ad71032a93f18a32273e385cc688fad60b5cf23f006950d442a"},"checksum":"19dae7df0e9b5632"}	0
language	1	492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0	{"name":"language","digest":"492f3b021218e050f92749b2bca33d57802e5ad463a064fd33a7724a4dc5efa0","tags":[],"arguments":[{"name":"text","type":"string","required":false,"default":" Two\\nLines ``` "},{"name":"count","type":"integer","required":false,"default":1},{"name":"share","type":"number","required":false,"default":0.5},{"name":"strict","type":"boolean","required":false,"default":false},{"name":"items","type":"list","required":false,"default":["a","b"]},{"name":"user","type":"object","required":false,"default":{"name":"Ada","likes":"<b>"}},{"name":"note","type":"string","required":false}],"path":"language.md","source":"c689a7858542ce0709bc856870855cc44f3ceae6a3c6aed32148592a63d41f90","files":{},"checksum":"08b7233de42f3738"}	0
look	1	6bc0d8ada279a5b5370ad882d98c19340a0c8baf35f9e487e73e3e2f64c4f936	{"name":"look","digest":"6bc0d8ada279a5b5370ad882d98c19340a0c8baf35f9e487e73e3e2f64c4f936","tags":[],"arguments":[{"name":"picture","type":"image","required":true},{"name":"document","type":"file","required":false},{"name":"extra","type":"any","required":false}],"path":"look.md","source":"890ac32b9c662abc1617508b3a0c861318032d84570d25de18ab0b50ca0050dc","files":{},"level":2,"checksum":"fed8123d362acaec"}	0
media	1	65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375	{"name":"media","digest":"65b590c588dee85e3cc857ac11627f2cb721a92639b1454d12d79b80ffe25375","tags":[],"arguments":[],"path":"media.md","source":"3bb7f20a91dd6e5b9a01adfc169d447ca01a069f208532b015294ca6d5a4f151","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"},"checksum":"aa17caacf560fcc4"}	0
steps	1	193b1e3b9bc4e0669c20983f0514dcb2be57ff295233a0a94f4fc9d68bec8b43	{"name":"steps","digest":"193b1e3b9bc4e0669c20983f0514dcb2be57ff295233a0a94f4fc9d68bec8b43","tags":[],"arguments":[{"name":"count","type":"integer","required":false,"default":2}],"path":"steps.md","source":"cc116a468cf79277e4b96e4abfc128d5d7931163a37ffd7c51c0dcca50de1331","files":{},"level":3,"checksum":"98f60ce2b1cdbc48"}	0
team/chat	1	ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288	{"name":"team/chat","digest":"ace352a098b90dc1d44b620f941eabdbd4cfa4e048b7111f5586af88a8c9b288","title":"Chat","description":"Answer a question","tags":["support","chat"],"arguments":[{"name":"question","description":"What is asked","type":"string","required":true},{"name":"tone","type":"string","required":false,"default":"warm","choices":["warm","dry"]},{"name":"language","type":"string","required":false,"default":"no","suggestions":["no","sv"]},{"name":"history","type":"messages","required":false}],"path":"team/chat.md","source":"ee1dfb2a1cdc1bf367c110d46d5bc9405c1175bff024e5b48675e51b22b4eb1b","files":{},"checksum":"cd67daaf630d7ed0"}	0
two-words	1	fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb	{"name":"two-words","digest":"fdbc0cdc2611e1c2fa5b96974ac8cdafd42bdd6b94dbc4687c7b85326b4dcedb","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"two words.md","source":"b4972c5c3e18fe0fbf2dcf4b73b0c1fc7bc1756f6a02c008b8ff7bc2740207e7","files":{},"checksum":"b265a10f46ee75ae"}	0
verbatim	1	67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f	{"name":"verbatim","digest":"67805dc1d514d266ea8cd4e3d8b5cf6a0259131bf59218d2fe9b589580ece93f","tags":[],"arguments":[],"path":"verbatim.md","source":"1c23b90d97f7a710e41762f5b16fb1d6430daf3b0850ed07fbe17f339f7feb21","files":{},"checksum":"a762c4bbc35000d5"}	0
greet	2	3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c	{"name":"greet","digest":"3e8f29c3f59f4abee348b9d9003a73dc5d1bedb856ead3ff147fe590d333ae8c","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"8e7f568709540f158777a1469bb7365778a48c0310ba0cb08a001bead8f0617d"},"checksum":"bf5a3657b569f5b9"}	0
greet	3	025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44	{"name":"greet","digest":"025830f3d8422721d890028155385e0eeeb4b165856f2939c68e87584b2b2c44","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"bbd246b384e65c8bd147bbe17f2ace6843a25f8b98825741881d6b984fc1c864"},"checksum":"09c31b2faddd705a"}	0
greet	4	4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331	{"name":"greet","digest":"4a510b8f1db0c63517aa0439848dae0df14d67d4e6959d743dde9f617d063331","tags":[],"arguments":[{"name":"name","type":"string","required":true}],"path":"greet.md","source":"6cea55fd672824f3a997876910e9c5cc5e881e19e9de7e6c350cf0a4e1129b0f","files":{"_tone.md":"88806d610f39a27cfc0fcc42aa23585750d9cbde06fa8f41b4c4492a1f003be4"},"checksum":"04d96ea2a24b08bb"}	0
media	2	1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c	{"name":"media","digest":"1ddef33ebce8024c8a56aa0e506b86e0b99e3f031e2f100de1d3a13ead3d4d6c","tags":[],"arguments":[],"path":"media.md","source":"9e10413f0397c11985d90f089a105e5d986c83a430c797e3fcfca906ad98dfc5","files":{"_dot.png":"84d8a818db2e3a5d6fd759ddc0346d65c54bbcef432a62f792212ea20eb3a9bb","_beep.wav":"56ddf20bae94693a26732a7629d110957d63d8afd31c95f098b32b0d9ec5b387","_notes.txt":"d3bb12e02c99cfc7a5e87b203ac965daab566d79d7c67f1ac48aeb3195a2e01f"},"parents":[1],"checksum":"c9db10e8dc43b3aa"}	1
draft	1	d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38	{"name":"draft","digest":"d293172076f6e7169256cd8a09c3dd0a30e4fc000aa99943af1b16f64eac0f38","tags":[],"arguments":[],"path":"draft.md","source":"364a643c0c25cff4ac73d5b4a6a95b9e4a57ec232d36ae785de086c8bf6374ff","files":{},"checksum":"a6ad3c34705e008a"}	1
reverted	1	238594c70f01dcf9c9097db4aea4254e37e485c94d99752232c8a04857d9cb08	{"name":"reverted","digest":"238594c70f01dcf9c9097db4aea4254e37e485c94d99752232c8a04857d9cb08","tags":[],"arguments":[],"path":"reverted.md","source":"c939327ca16dcf97ca32521d8b834bf1de16573d21deda3bb2a337cf403787a6","files":{},"checksum":"0f10863c60728540"}	1
reverted	2	54cc568ea5620be2b03ca62cf4bf748cccf22c6045a8f751163641d25134d685	{"name":"reverted","digest":"54cc568ea5620be2b03ca62cf4bf748cccf22c6045a8f751163641d25134d685","tags":[],"arguments":[],"path":"reverted.md","source":"6fe7d7112caaba1b1bc7bfa656974ac4016cc525a7286117494f5b29dfec1f77","files":{},"checksum":"b01953bfc58664e7"}	1
once	1	c21d6fb93a269ee120d13ed5c924905a08cdb116fc80b522cabe9b16d5f2c728	{"name":"once","digest":"c21d6fb93a269ee120d13ed5c924905a08cdb116fc80b522cabe9b16d5f2c728","tags":[],"arguments":[],"path":"once.md","source":"d88f6d8372f4d54ecfa210948ad8f8fccf83984881e298b673c8f1a941e2aa33","files":{},"checksum":"735621c34337a97a"}	1
gate/echoed	1	761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41	{"name":"gate/echoed","digest":"761663062b99b280f9e11e18d29315333e3c9bc2668497d203f14cdf036c3b41","tags":[],"arguments":[],"path":"gate/echoed.md","source":"399995195162620c9a14b0f8e6635766da9805f833933b996081bad3edd5e63b","files":{},"suite":{"cases":[["(no arguments)","9143a7589cc80fa3"]],"models":null},"checksum":"735fe7245695955f"}	1
gate/answered	1	1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479	{"name":"gate/answered","digest":"1ef17d2eb2de856571a06df1f461a5dc354dbac1c96282545b3f910dec1c2479","tags":[],"arguments":[],"path":"gate/answered.md","source":"d4a9e2a8106f02c8ca80daf3abe43e07dfe5bbbe61830dc36824c569ed207c48","files":{},"suite":{"cases":[["Any answer will do","c48623788b427b28"]],"models":[]},"checksum":"5dcc9f6b5db9987f"}	1
gate/failing	1	c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031	{"name":"gate/failing","digest":"c7a5d061f1983ecd585879bf1b4ae33874e04e2f71850aa9ad825aa70b024031","tags":[],"arguments":[],"path":"gate/failing.md","source":"d9f934915f17a3eee6183823598e2914660b00bb1b1c0b2e995b4009ba609595","files":{},"suite":{"cases":[["(no arguments)","b7c1522376620525"]],"models":null},"checksum":"1c75dccfc13629fa"}	1
gate/untried	1	3139f6bdc54a6add0c64b5ba012a67e1310bf296a88d9cb9bfd0d8e714bef476	{"name":"gate/untried","digest":"3139f6bdc54a6add0c64b5ba012a67e1310bf296a88d9cb9bfd0d8e714bef476","tags":[],"arguments":[],"path":"gate/untried.md","source":"ba5c3982b829c53a01a176fb0f0f21617c7c783c9c453f1e000c61eef46396ed","files":{},"suite":{"cases":[["(no arguments)","b81441aac161d44b"]],"models":null},"checksum":"b3607ebce67a5528"}	1
gate/skipped	1	b8e9ff71b089198fc42c325706338c366a6a0628854d82fda6d5cda6094b1fb6	{"name":"gate/skipped","digest":"b8e9ff71b089198fc42c325706338c366a6a0628854d82fda6d5cda6094b1fb6","tags":[],"arguments":[],"path":"gate/skipped.md","source":"435205e7ef4e406693ce85fb4bccce4819379838da75d3950d859ed3848671c5","files":{},"suite":{"cases":[["(no arguments)","b81441aac161d44b"]],"models":null},"checksum":"4621905c19ef4ec0"}	1
completed	1	f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2	{"name":"completed","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"completed.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"2489fdd3d7a30567"}	1
completed	2	79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c	{"name":"completed","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"completed.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"eeb9b960fc5b2770"}	1
worse	1	f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2	{"name":"worse","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"worse.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"3c6dd3db9c9d836e"}	1
worse	2	79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c	{"name":"worse","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"worse.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"ae1bdc5526197cca"}	1
offer	1	f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2	{"name":"offer","digest":"f687a1386e6b7675d7db5d89de6c97d64ffb70a6b3314adfc39e8bf19b1f78d2","tags":[],"arguments":[],"path":"offer.md","source":"7b47361aad19bb483aeab081a7df0a55f7cb0fdb3327efe6dd016e6353a17880","files":{},"checksum":"dc00cec5025c7564"}	1
offer	2	79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c	{"name":"offer","digest":"79d9a90fae8553db0ed34a45491b4ada1a448030f1353d308bab6a24af44931c","tags":[],"arguments":[],"path":"offer.md","source":"b2452d1eba32254aac41a394ae0ded977d9e5e6584313170b2a25e4b0a44db88","files":{},"checksum":"82b514510a75634f"}	1
\.
COPY public.wsserver_webhooks (id, revision, stamp, holder, expires) FROM stdin;
de927913c8bca5874d056b3c42f4b20e5de794a3cb5640fdcf08b434d8a7c1e9	7	e557d8e316d8bce3 2026-12-31T06:10:05Z		0
\.
COPY public.wsserver_writes (revision, stamp, "time", author, action, message) FROM stdin;
1	595e9b6fe5bffe38	2026-12-31T06:10:04Z	owner	push	First, with an é
2	e5cf2a7bb96c63ae	2026-12-31T06:10:04Z	owner	push	Tone 2
3	def78c3932505eb8	2026-12-31T06:10:04Z	owner	push	Tone 3
4	2e24d7eb46921825	2026-12-31T06:10:05Z	owner	push	Tone 4
5	608cf40c4d9e819f	2026-12-31T06:10:05Z	owner	promote	\N
6	c9464eb757692d2d	2026-12-31T06:10:05Z	owner	promote	\N
7	e557d8e316d8bce3	2026-12-31T06:10:05Z	owner	unlabel	\N
8	629dce1e21c84fad	2026-12-31T06:10:05Z	owner	rollback	Too much
9	ce83fd36140bc7f9	2026-12-31T06:10:05Z	owner	archive	\N
10	2eb915174d317a9b	2026-12-31T06:10:05Z	owner	publish	\N
11	3327242481e6e2ea	2026-12-31T06:10:05Z	owner	publish	\N
12	8d3992a8d9e9d576	2026-12-31T06:10:05Z	owner	publish	\N
13	5151b0f7e6039de6	2026-12-31T06:10:06Z	owner	publish	\N
14	01e21683fb3522e1	2026-12-31T06:10:06Z	owner	promote	\N
15	8f51231f112502ce	2026-12-31T06:10:06Z	owner	revert	It was bad
16	ba01d55ad0a3a78298baca260b492302	2026-12-31T06:10:06Z	owner	publish	\N
17	d82e5ade2fe8c68d	2026-12-31T06:10:06Z	owner	publish	\N
18	67e771d505f90d1e	2026-12-31T06:10:06Z	owner	publish	\N
19	832bec3208cee3a6	2026-12-31T06:10:06Z	owner	publish	\N
20	f757e25c35035ba4	2026-12-31T06:10:06Z	owner	publish	\N
21	b45a09752edabc1f	2026-12-31T06:10:06Z	owner	publish	[tests skipped]
22	109691855138f5a8	2026-12-31T06:10:06Z	owner	publish	\N
23	15bd406b65105989	2026-12-31T06:10:06Z	owner	publish	\N
24	d1004436baf7fb54	2026-12-31T06:10:06Z	owner	promote	\N
25	5be94ce025719d01	2026-12-31T06:10:07Z	owner	publish	\N
26	41d6e5ca6fd98f64	2026-12-31T06:10:07Z	owner	publish	\N
27	cb72f7fd560f59b0	2026-12-31T06:10:07Z	owner	promote	\N
28	8e93fb837b80580e	2026-12-31T06:10:07Z	owner	publish	\N
29	ed7392e96b5ebbd5	2026-12-31T06:10:07Z	owner	publish	\N
30	500400f211dceb7d	2026-12-31T06:10:07Z	owner	promote	\N
31	0ac850ca4dd8c58d	2026-12-31T06:10:07Z	owner	promote	\N
32	109b1ef5a64a97a5	2026-12-31T06:10:07Z	guard	rollback	The candidate is worse: it has 10% of the keys, and 22 of the 22 that failed (failures reported: 22 in 22 calls, against 0 in 178 calls)
33	6adaade0440dc35d	2026-12-31T06:10:07Z	owner	promote	\N
\.
ALTER TABLE ONLY public.wsserver_contents
    ADD CONSTRAINT wsserver_contents_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.wsserver_failed_keys
    ADD CONSTRAINT wsserver_failed_keys_pkey PRIMARY KEY (salt, since, hash);
ALTER TABLE ONLY public.wsserver_labels
    ADD CONSTRAINT wsserver_labels_pkey PRIMARY KEY (name, label);
ALTER TABLE ONLY public.wsserver_moves
    ADD CONSTRAINT wsserver_moves_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wsserver_nodes
    ADD CONSTRAINT wsserver_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wsserver_renders
    ADD CONSTRAINT wsserver_renders_pkey PRIMARY KEY (name, digest);
ALTER TABLE ONLY public.wsserver_sides
    ADD CONSTRAINT wsserver_sides_pkey PRIMARY KEY (salt, since, side);
ALTER TABLE ONLY public.wsserver_steps
    ADD CONSTRAINT wsserver_steps_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wsserver_uploads
    ADD CONSTRAINT wsserver_uploads_pkey PRIMARY KEY (digest, start);
ALTER TABLE ONLY public.wsserver_verdicts
    ADD CONSTRAINT wsserver_verdicts_pkey PRIMARY KEY (name, digest, model);
ALTER TABLE ONLY public.wsserver_versions
    ADD CONSTRAINT wsserver_versions_name_digest_key UNIQUE (name, digest);
ALTER TABLE ONLY public.wsserver_versions
    ADD CONSTRAINT wsserver_versions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY public.wsserver_webhooks
    ADD CONSTRAINT wsserver_webhooks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wsserver_writes
    ADD CONSTRAINT wsserver_writes_pkey PRIMARY KEY (revision);
CREATE INDEX wsserver_labels_by_revision ON public.wsserver_labels USING btree (revision);
CREATE INDEX wsserver_moves_by_name ON public.wsserver_moves USING btree (name, id);
CREATE INDEX wsserver_moves_by_revision ON public.wsserver_moves USING btree (revision);
CREATE INDEX wsserver_steps_by_salt ON public.wsserver_steps USING btree (salt, since);
