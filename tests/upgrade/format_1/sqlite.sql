BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE bounces (
	id INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	delivery_token TEXT, 
	digest_id INTEGER, 
	kind TEXT NOT NULL, 
	status TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	counts BOOLEAN NOT NULL, 
	CONSTRAINT pk_bounces PRIMARY KEY (id), 
	CONSTRAINT uq_bounces_event UNIQUE (event)
);
INSERT INTO "bounces" VALUES(1,'relay 478d0b7f02d66839c1b02c79 ed41ae81','vvkZU7OCiChBiB__2CQtTM','478d0b7f02d66839c1b02c79',1,'dead','5.1.1','550 5.1.1 User unknown','relay','2026-06-01 09:00:00.000000',1);
INSERT INTO "bounces" VALUES(2,'relay 478d59d7debc7a255d39d608 b1985934','VSyIEqhDCFLfZOJQfODnPd','478d59d7debc7a255d39d608',1,'soft','5.2.2','552 5.2.2 Mailbox full','relay','2026-06-01 09:00:00.000000',1);
INSERT INTO "bounces" VALUES(3,'mail 478db0fe7ca460c55dfebda3 complaint True','GNsmqsU-sPAjmiH_W8p6sV','478db0fe7ca460c55dfebda3',1,'complaint','abuse','','mail','2026-06-01 09:00:00.000000',1);
INSERT INTO "bounces" VALUES(4,'relay e3296c59f413ac9ad55d4ecd 5b77d547','VSyIEqhDCFLfZOJQfODnPd','e3296c59f413ac9ad55d4ecd',3,'soft','5.2.2','552 5.2.2 Mailbox full','relay','2026-06-02 09:00:00.000000',1);
CREATE TABLE builtin_cards (
	id TEXT NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_builtin_cards PRIMARY KEY (id)
);
INSERT INTO "builtin_cards" VALUES('atlas','{"id": "atlas", "title": "Atlas", "status": "Retired", "risk": "High", "summary": "A suite of five scenarios. It keeps each metric apart.", "url": "https://example.org/atlas", "subtitle": "The atlas suite", "maintainer": "An example lab", "last_verified": "2026-05-20", "reason": "Replicated twice", "topics": ["Safety"], "caveats": ["Does not measure: Risk in a real deployment.", "Known gap: Few runs."], "sources": [{"title": "The paper", "url": "https://example.org/paper", "checked": "2026-05-21"}], "evidence": [{"subject": "Model A", "scenario": "Bias", "metric": "accuracy", "score": "91.5", "unit": "%", "source": "Board", "date": "2026-05-28"}, {"subject": "Model B", "scenario": "Bias", "metric": "accuracy", "score": "88", "unit": "%", "source": "Lab", "trust": "verified"}]}');
INSERT INTO "builtin_cards" VALUES('beacon','{"id": "beacon", "title": "B\u00e9acon", "status": "Solid", "summary": "A runner for suites.", "topics": ["Tools"], "caveats": ["It is slow on large suites."], "evidence": [{"statement": "It runs offline.", "trust": "high confidence"}]}');
INSERT INTO "builtin_cards" VALUES('docs/compass','{"id": "docs/compass", "title": "Compass", "status": "Solid", "topics": ["Safety", "Tools"], "caveats": ["Mind: it is new."]}');
INSERT INTO "builtin_cards" VALUES('dial','{"id": "dial", "title": "Dial", "status": "Solid", "topics": ["Tools"]}');
INSERT INTO "builtin_cards" VALUES('ember','{"id": "ember", "title": "Ember", "status": "Retired", "topics": ["Tools"]}');
INSERT INTO "builtin_cards" VALUES('fable','{"id": "fable", "title": "Fable", "status": "Solid", "topics": ["Methods"]}');
INSERT INTO "builtin_cards" VALUES('gauge','{"id": "gauge", "title": "Gauge", "status": "Retired", "topics": ["Methods"]}');
INSERT INTO "builtin_cards" VALUES('harbour','{"id": "harbour", "title": "Harbour", "status": "Solid", "topics": ["Methods"]}');
INSERT INTO "builtin_cards" VALUES('unannounced','{"id": "unannounced", "title": "Unannounced Thing", "status": "draft", "topics": ["Safety"]}');
CREATE TABLE card_reviews (
	card_id TEXT NOT NULL, 
	note TEXT, 
	position INTEGER, 
	held BOOLEAN NOT NULL, 
	taken_back BOOLEAN NOT NULL, 
	dismissed_at DATETIME, 
	settled_before_dismissal JSON, 
	CONSTRAINT pk_card_reviews PRIMARY KEY (card_id)
);
INSERT INTO "card_reviews" VALUES('harbour','A note.',NULL,0,1,NULL,NULL);
INSERT INTO "card_reviews" VALUES('gauge',NULL,NULL,0,0,'2026-06-02 09:00:00.000000','{"status": "Promising", "risk": null}');
INSERT INTO "card_reviews" VALUES('ember',NULL,NULL,1,0,NULL,NULL);
INSERT INTO "card_reviews" VALUES('atlas','Farewell.',NULL,0,0,NULL,NULL);
CREATE TABLE cards (
	id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	url TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	topics JSON NOT NULL, 
	detail JSON NOT NULL, 
	search TEXT NOT NULL, 
	watched JSON NOT NULL, 
	settled JSON, 
	public BOOLEAN NOT NULL, 
	row_hash TEXT, 
	news_since DATETIME, 
	CONSTRAINT pk_cards PRIMARY KEY (id)
);
INSERT INTO "cards" VALUES('atlas','Atlas','A suite of five scenarios. It keeps each metric apart.','https://example.org/atlas','Replicated twice','["Safety"]','{"caveats": ["Does not measure: Risk in a real deployment.", "Known gap: Few runs."], "evidence": [{"subject": "Model A", "scenario": "Bias", "metric": "accuracy", "score": "91.5", "unit": "%", "source": "Board", "date": "2026-05-28"}, {"subject": "Model B", "scenario": "Bias", "metric": "accuracy", "score": "88", "unit": "%", "source": "Lab", "trust": "verified"}], "sources": [{"title": "The paper", "url": "https://example.org/paper", "checked": "2026-05-21"}], "facts": [["Also known as", "The atlas suite"], ["Maintainer", "An example lab"], ["Last verified", "2026-05-20"]]}','atlas atlas safety','{"status": "Retired", "risk": "High"}','{"status": "Solid", "risk": "High"}',1,'fee626468e6d8a00398d0843a6d735f8','2026-06-02 09:00:00.000000');
INSERT INTO "cards" VALUES('beacon','Béacon','A runner for suites.','','','["Tools"]','{"caveats": ["It is slow on large suites."], "evidence": [{"statement": "It runs offline.", "trust": "high confidence"}]}','béacon beacon tools','{"status": "Solid", "risk": null}','{"status": "Solid", "risk": null}',1,'34e903bb50a21bc43ed0e53284451dcd',NULL);
INSERT INTO "cards" VALUES('docs/compass','Compass','','','','["Safety", "Tools"]','{"caveats": ["Mind: it is new."]}','compass docs/compass safety tools','{"status": "Solid", "risk": null}','{"status": "Solid", "risk": null}',1,'bdae55582ba1677fa66ef1becf50f908',NULL);
INSERT INTO "cards" VALUES('dial','Dial','','','','["Tools"]','{}','dial dial tools','{"status": "Solid", "risk": null}','{"status": "Solid", "risk": null}',1,'7b67c7a79811851a1120c548242c2826',NULL);
INSERT INTO "cards" VALUES('ember','Ember','','','','["Tools"]','{}','ember ember tools','{"status": "Retired", "risk": null}','{"status": "Solid", "risk": null}',1,'25d7b1263c8e39a0cb409d0365018c34','2026-06-02 09:00:00.000000');
INSERT INTO "cards" VALUES('fable','Fable','','','','["Methods"]','{}','fable fable methods','{"status": "Solid", "risk": null}','{"status": "Solid", "risk": null}',1,'61dbb5bfcb4e3c2f8f0a38a5230099ec',NULL);
INSERT INTO "cards" VALUES('gauge','Gauge','','','','["Methods"]','{}','gauge gauge methods','{"status": "Retired", "risk": null}','{"status": "Retired", "risk": null}',1,'6b1e033b0c185972e6c6ab6a5c05f5ea',NULL);
INSERT INTO "cards" VALUES('harbour','Harbour','','','','["Methods"]','{}','harbour harbour methods','{"status": "Solid", "risk": null}','{"status": "Promising", "risk": null}',1,'3f05f9823460d5967660b639bf21472c','2026-06-02 09:00:00.000000');
INSERT INTO "cards" VALUES('unannounced','Unannounced Thing','','','','["Safety"]','{}','unannounced thing unannounced safety','{"status": "draft", "risk": null}',NULL,0,'3ab5e44e2df35f310519ac0a5f88ba75',NULL);
CREATE TABLE corrections (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	item_id INTEGER NOT NULL, 
	withdrawn BOOLEAN NOT NULL, 
	note TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	mailed BOOLEAN NOT NULL, 
	cursor INTEGER, 
	CONSTRAINT fk_corrections_item_id FOREIGN KEY(item_id) REFERENCES items (id)
);
INSERT INTO "corrections" VALUES(1,1,0,'It was *Shaky* before.','2026-06-01 09:00:00.000000',1,NULL);
INSERT INTO "corrections" VALUES(2,5,1,'A mistake.','2026-06-02 09:10:00.000000',1,NULL);
CREATE TABLE counters (
	"key" TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	used INTEGER NOT NULL, 
	CONSTRAINT pk_counters PRIMARY KEY ("key", expires_at)
);
INSERT INTO "counters" VALUES('confirm JW7TcJaoHWQEYrkcDM2_Ug/86400','2026-06-02 09:12:00.000000',1);
INSERT INTO "counters" VALUES('requests/3600','2026-06-02 10:00:00.000000',1);
INSERT INTO "counters" VALUES('client 0juNm5UnYPeffsZEcoyKPP/3600','2026-06-02 10:00:00.000000',1);
INSERT INTO "counters" VALUES('confirm l03H2c1Kqp3lOZ1iABSui3/900','2026-06-02 09:15:00.000000',1);
INSERT INTO "counters" VALUES('confirm l03H2c1Kqp3lOZ1iABSui3/86400','2026-06-03 09:12:00.000000',1);
INSERT INTO "counters" VALUES('requests/3600','2026-06-02 10:10:00.000000',3);
INSERT INTO "counters" VALUES('client 0juNm5UnYPeffsZEcoyKPP/3600','2026-06-02 10:10:00.000000',3);
INSERT INTO "counters" VALUES('confirm AUtJvaMaZNGRGgQ160wm6G/900','2026-06-02 09:25:00.000000',1);
INSERT INTO "counters" VALUES('confirm AUtJvaMaZNGRGgQ160wm6G/86400','2026-06-03 09:12:00.000000',1);
INSERT INTO "counters" VALUES('manage MHNUVKxaRvsCinVmznJ1tR/900','2026-06-02 09:25:00.000000',1);
INSERT INTO "counters" VALUES('manage MHNUVKxaRvsCinVmznJ1tR/86400','2026-06-03 09:12:00.000000',1);
INSERT INTO "counters" VALUES('data NF95CCsJY-4jQ4MmHb1peO/900','2026-06-02 09:25:00.000000',1);
INSERT INTO "counters" VALUES('data NF95CCsJY-4jQ4MmHb1peO/86400','2026-06-03 09:12:00.000000',1);
CREATE TABLE credentials (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	hash TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	editor_id INTEGER, 
	name TEXT NOT NULL, 
	scopes JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	CONSTRAINT fk_credentials_editor_id FOREIGN KEY(editor_id) REFERENCES editors (id) ON DELETE CASCADE, 
	CONSTRAINT uq_credentials_hash UNIQUE (hash)
);
INSERT INTO "credentials" VALUES(1,'98caee4316c24f62108c84b1601f09eebe2a2cedb14e8304f0d29f55b6644e09','api',NULL,'site','["cards", "digests", "metrics"]','2026-06-01 09:00:00.000000',NULL);
INSERT INTO "credentials" VALUES(2,'1aba7a491226f8e20d7901b82308f0c4b174c9162a219fae6e3ddf8660c84d2e','session',1,'','[]','2026-06-02 09:10:00.000000','2026-06-16 09:10:00.000000');
CREATE TABLE deliveries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	token TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	bulk BOOLEAN NOT NULL, 
	recipient TEXT NOT NULL, 
	subscriber_id INTEGER, 
	"key" TEXT, 
	digest_id INTEGER, 
	first_release INTEGER, 
	last_release INTEGER, 
	about JSON, 
	state TEXT NOT NULL, 
	queued_at DATETIME NOT NULL, 
	due_at DATETIME NOT NULL, 
	holder TEXT, 
	attempts INTEGER NOT NULL, 
	uncertain INTEGER NOT NULL, 
	reason TEXT, 
	relay_id TEXT, 
	carried TEXT, 
	CONSTRAINT uq_deliveries_token UNIQUE (token)
);
INSERT INTO "deliveries" VALUES(1,'af9cdc8788041ba43b16498a','confirm',0,'ann@example.org',NULL,'JW7TcJaoHWQEYrkcDM2_Ug',NULL,NULL,NULL,'{"signup": "oku1QOc28tYMeIrPYHSL6nvrzkZz2Xdw"}','sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(2,'478ded6773c9b6175db42eca','digest',1,'undecided@example.org',1,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(3,'478db0fe7ca460c55dfebda3','digest',1,'complained@example.org',2,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(4,'478d7e509afc390a25c51b30','digest',1,'',NULL,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(5,'478dd658b56eff1d232a62c1','digest',1,'switching@example.org',6,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(6,'478da242f5bfa083c2fc88dc','digest',1,'unsubscribed@example.org',7,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(7,'478d59d7debc7a255d39d608','digest',1,'full@example.org',8,NULL,1,1,1,NULL,'failed','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,'552 5.2.2 Mailbox full',NULL,NULL);
INSERT INTO "deliveries" VALUES(8,'478dd1910db733f93c7f2c68','digest',1,'paused@example.org',9,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(9,'478db864c6768bd3bcad0216','digest',1,'dying@example.org',12,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(10,'478d0b7f02d66839c1b02c79','digest',1,'dead@example.org',13,NULL,1,1,1,NULL,'failed','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,'550 5.1.1 User unknown',NULL,NULL);
INSERT INTO "deliveries" VALUES(11,'478d8decebf89db521da86b3','digest',1,'ann@example.org',14,NULL,1,1,1,NULL,'sent','2026-06-01 09:00:00.000000','2026-06-01 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i2,i3,');
INSERT INTO "deliveries" VALUES(12,'3f81586929ffe85a2d14fd20','roundup',1,'daily-slow@example.org',4,NULL,NULL,1,1,NULL,'waiting','2026-06-02 09:00:00.000000','2026-06-02 09:00:59.419438',NULL,1,0,'451 4.3.0 Later',NULL,NULL);
INSERT INTO "deliveries" VALUES(13,'3f81693772973b6cc832e45d','roundup',1,'daily@example.org',10,NULL,NULL,1,1,NULL,'sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,',i1,i3,c1,');
INSERT INTO "deliveries" VALUES(14,'3f81ea3a72b99072f39b61a1','roundup',1,'daily-refused@example.org',11,NULL,NULL,1,1,NULL,'failed','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,'550 5.7.1 Not today',NULL,NULL);
INSERT INTO "deliveries" VALUES(15,'089bb7d3cc9a4dc2bfd024a4','correction',1,'undecided@example.org',1,NULL,NULL,NULL,NULL,'{"correction": 1}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(16,'089b31844fc718115331aa45','correction',1,'complained@example.org',2,NULL,NULL,NULL,NULL,'{"correction": 1}','cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'No longer subscribed',NULL,NULL);
INSERT INTO "deliveries" VALUES(17,'089b8bcdae8ca1d5b222bb88','correction',1,'switching@example.org',6,NULL,NULL,NULL,NULL,'{"correction": 1}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(18,'089bcebf445ebc5470f733b7','correction',1,'unsubscribed@example.org',7,NULL,NULL,NULL,NULL,'{"correction": 1}','cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'No longer subscribed',NULL,NULL);
INSERT INTO "deliveries" VALUES(19,'089b15c20eb486e721f8d972','correction',1,'paused@example.org',9,NULL,NULL,NULL,NULL,'{"correction": 1}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(20,'089bdc53982a156bbb3a2a61','correction',1,'dying@example.org',12,NULL,NULL,NULL,NULL,'{"correction": 1}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(21,'089b4a3883fdef9559576b5a','correction',1,'ann@example.org',14,NULL,NULL,NULL,NULL,'{"correction": 1}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(22,'64f6f45894f330e358b5f525','digest',1,'undecided@example.org',1,NULL,2,2,2,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'The digest was cancelled',NULL,NULL);
INSERT INTO "deliveries" VALUES(23,'64f6ed7768d3e701d7bce240','digest',1,'switching@example.org',6,NULL,2,2,2,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'The digest was cancelled',NULL,NULL);
INSERT INTO "deliveries" VALUES(24,'64f68d2c370c0b21c2f597a6','digest',1,'full@example.org',8,NULL,2,2,2,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'The digest was cancelled',NULL,NULL);
INSERT INTO "deliveries" VALUES(25,'64f68f6915486ddca9765f37','digest',1,'dying@example.org',12,NULL,2,2,2,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'The digest was cancelled',NULL,NULL);
INSERT INTO "deliveries" VALUES(26,'64f68c2e43efbed0ccad99a7','digest',1,'ann@example.org',14,NULL,2,2,2,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'The digest was cancelled',NULL,NULL);
INSERT INTO "deliveries" VALUES(27,'e32956cb2227695ac470c5cd','digest',1,'undecided@example.org',1,NULL,3,3,3,NULL,'cancelled','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,'No longer subscribed',NULL,NULL);
INSERT INTO "deliveries" VALUES(28,'e329b00b0e52d20cc3398cc3','digest',1,'switching@example.org',6,NULL,3,3,3,NULL,'waiting','2026-06-02 09:00:00.000000','2026-06-02 09:00:52.280708',NULL,1,0,'451 4.3.0 Later',NULL,NULL);
INSERT INTO "deliveries" VALUES(29,'e3296c59f413ac9ad55d4ecd','digest',1,'full@example.org',8,NULL,3,3,3,NULL,'failed','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,'552 5.2.2 Mailbox full',NULL,NULL);
INSERT INTO "deliveries" VALUES(30,'e329eeb55a81557ba1a8b92b','digest',1,'dying@example.org',12,NULL,3,3,3,NULL,'sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,',i5,');
INSERT INTO "deliveries" VALUES(31,'e32952d6923323a41ff528b0','digest',1,'ann@example.org',14,NULL,3,3,3,NULL,'sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,',i5,');
INSERT INTO "deliveries" VALUES(32,'665dceded7ca8c93612bddd2','digest',1,'switching@example.org',6,NULL,4,4,4,NULL,'waiting','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(33,'665df0d9b697ebfabfe24ea1','digest',1,'full@example.org',8,NULL,4,4,4,NULL,'held','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(34,'665daac81f82ca9b48b90409','digest',1,'dying@example.org',12,NULL,4,4,4,NULL,'held','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(35,'665d744c5d68ad0f9bf86e9b','digest',1,'ann@example.org',14,NULL,4,4,4,NULL,'held','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(36,'859b44c37186dc1fab88895a','confirm',0,'pending@example.org',NULL,'l03H2c1Kqp3lOZ1iABSui3',NULL,NULL,NULL,'{"signup": "8ZB3TXqtMEtqBhrOHFQ4sprQ5czxJUG3"}','sent','2026-06-02 09:00:00.000000','2026-06-02 09:00:00.000000',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(37,'1a9e24886858dce1d8d3e042','confirm',0,'newcomer@example.org',NULL,'AUtJvaMaZNGRGgQ160wm6G',NULL,NULL,NULL,'{"signup": "FVShkgSzn27fZd8O6IqdxrfSuWqQryQV"}','waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(38,'a2161c204419da09f3b47d3c','manage',0,'weekly@example.org',NULL,'MHNUVKxaRvsCinVmznJ1tR',NULL,NULL,NULL,NULL,'waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(39,'d2f8baa29ef70aa37ae35c19','data',0,'switching@example.org',NULL,'NF95CCsJY-4jQ4MmHb1peO',NULL,NULL,NULL,NULL,'waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(40,'823c64ff84ba6baa619e6379','test',0,'editor@example.org',NULL,'uAkyHC5kC-SKazepaI01vQ',NULL,NULL,NULL,'{"digest": 7, "follows": ""}','waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(41,'51bfe59df844e0c2ecf5e604','correction',1,'dying@example.org',12,NULL,NULL,NULL,NULL,'{"correction": 2}','waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(42,'51bf362bcc0ad9a764d0804b','correction',1,'ann@example.org',14,NULL,NULL,NULL,NULL,'{"correction": 2}','waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
INSERT INTO "deliveries" VALUES(43,'4edac8decb007f8c337186c8','alert',0,'editor@example.org',NULL,'uAkyHC5kC-SKazepaI01vQ',NULL,NULL,NULL,'{"title": "A draft is waiting", "message": "It has 1 item. Nothing goes out until you approve it.", "desk_url": "https://example.org/desk/draft", "reminder": false}','waiting','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000',NULL,0,0,NULL,NULL,NULL);
CREATE TABLE digests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	intro TEXT NOT NULL, 
	written_about JSON NOT NULL, 
	edited_at DATETIME, 
	fingerprint TEXT, 
	approved_at DATETIME, 
	approved_by TEXT, 
	automatic BOOLEAN NOT NULL, 
	due_at DATETIME, 
	release INTEGER, 
	released_at DATETIME, 
	reason TEXT NOT NULL, 
	tally JSON NOT NULL, 
	forgiven JSON NOT NULL, 
	CONSTRAINT uq_digests_release UNIQUE (release)
);
INSERT INTO "digests" VALUES(1,'sent','Two are solid','A *short* intro.','["atlas", "beacon"]','2026-06-01 09:00:00.000000','0a13475520dc901b0ec7','2026-06-01 09:00:00.000000','operator (command line)',0,'2026-06-01 09:00:00.000000',1,'2026-06-01 09:00:00.000000','','{}','{}');
INSERT INTO "digests" VALUES(2,'cancelled','','','[]',NULL,'3f0efb122fade949f929','2026-06-02 09:00:00.000000','operator (command line)',0,'2026-06-02 09:00:00.000000',2,'2026-06-02 09:00:00.000000','Cancelled by operator (command line).','{}','{}');
INSERT INTO "digests" VALUES(3,'sending','','','[]',NULL,'6172293c1232732d853c','2026-06-02 09:00:00.000000','operator (command line)',0,'2026-06-02 09:00:00.000000',3,'2026-06-02 09:00:00.000000','','{}','{}');
INSERT INTO "digests" VALUES(4,'paused','','','[]',NULL,'88749a1b4faca40ca2ca','2026-06-02 09:00:00.000000','operator (command line)',0,'2026-06-02 09:00:00.000000',4,'2026-06-02 09:00:00.000000','Paused by operator (command line).','{}','{}');
INSERT INTO "digests" VALUES(5,'returned','','','[]',NULL,'5839627546b091dd6b19','2026-06-02 09:00:00.000000','operator (command line)',0,'2026-06-02 09:00:00.000000',NULL,NULL,'Taken back by operator (command line).','{}','{}');
INSERT INTO "digests" VALUES(6,'approved','','For Friday.','["harbour"]','2026-06-02 09:00:00.000000','1d854c304a5c8a569e0c','2026-06-02 09:00:00.000000','operator (command line)',0,'2026-06-05 08:00:00.000000',NULL,NULL,'','{}','{}');
INSERT INTO "digests" VALUES(7,'draft','Some retire','','["atlas", "ember"]','2026-06-02 09:00:00.000000',NULL,NULL,NULL,0,NULL,NULL,NULL,'','{}','{}');
CREATE TABLE editors (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	email TEXT NOT NULL, 
	password_hash TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, 
	CONSTRAINT uq_editors_email UNIQUE (email)
);
INSERT INTO "editors" VALUES(1,'editor@example.org','$argon2id$v=19$m=65536,t=3,p=4$wI7tj6dDkeg04DhZNzSb8A$lexFr2Jo+2vvuSoBPmswU3YtrhLz5xxvCysgwqDXxYQ',1);
CREATE TABLE erased (
	"key" TEXT NOT NULL, 
	CONSTRAINT pk_erased PRIMARY KEY ("key")
);
INSERT INTO "erased" VALUES('IZC3ENMRXeyr7FWwwkeC2A');
CREATE TABLE events (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,'2026-06-01 09:00:00.000000','operator (command line)','admin added','','editor@example.org');
INSERT INTO "events" VALUES(2,'2026-06-01 09:00:00.000000','operator (command line)','token created','','site: cards, digests, metrics');
INSERT INTO "events" VALUES(3,'2026-06-01 09:00:00.000000','ledger','created','card atlas','');
INSERT INTO "events" VALUES(4,'2026-06-01 09:00:00.000000','ledger','created','card beacon','');
INSERT INTO "events" VALUES(5,'2026-06-01 09:00:00.000000','ledger','created','card docs/compass','');
INSERT INTO "events" VALUES(6,'2026-06-01 09:00:00.000000','ledger','created','card dial','');
INSERT INTO "events" VALUES(7,'2026-06-01 09:00:00.000000','ledger','created','card ember','');
INSERT INTO "events" VALUES(8,'2026-06-01 09:00:00.000000','ledger','created','card fable','');
INSERT INTO "events" VALUES(9,'2026-06-01 09:00:00.000000','ledger','created','card gauge','');
INSERT INTO "events" VALUES(10,'2026-06-01 09:00:00.000000','ledger','created','card harbour','');
INSERT INTO "events" VALUES(11,'2026-06-01 09:00:00.000000','operator (command line)','cards imported','','9 added, 0 changed, 0 removed');
INSERT INTO "events" VALUES(12,'2026-06-01 09:00:00.000000','editor@example.org','subscribers imported','','consented: 13 added, 0 asked, 0 unsubscribed');
INSERT INTO "events" VALUES(13,'2026-06-01 09:00:00.000000','reader','confirmed','subscriber 14','requested by form');
INSERT INTO "events" VALUES(14,'2026-06-01 09:00:00.000000','token site','card edited','card atlas','');
INSERT INTO "events" VALUES(15,'2026-06-01 09:00:00.000000','ledger','changed','card atlas','status: Promising → Solid; risk: Low → High');
INSERT INTO "events" VALUES(16,'2026-06-01 09:00:00.000000','token site','card edited','card beacon','');
INSERT INTO "events" VALUES(17,'2026-06-01 09:00:00.000000','ledger','changed','card beacon','status: Promising → Solid');
INSERT INTO "events" VALUES(18,'2026-06-01 09:00:00.000000','operator (command line)','draft edited','digest 1','intro and subject');
INSERT INTO "events" VALUES(19,'2026-06-01 09:00:00.000000','token site','card edited','card docs/compass','');
INSERT INTO "events" VALUES(20,'2026-06-01 09:00:00.000000','ledger','changed','card docs/compass','status: Promising → Solid');
INSERT INTO "events" VALUES(21,'2026-06-01 09:00:00.000000','operator (command line)','approved','digest 1','3 items');
INSERT INTO "events" VALUES(22,'2026-06-01 09:00:00.000000','system','released','digest 1','');
INSERT INTO "events" VALUES(23,'2026-06-01 09:00:00.000000','system','bounced','subscriber 13','');
INSERT INTO "events" VALUES(24,'2026-06-01 09:00:00.000000','bounce report','complained','subscriber 2','');
INSERT INTO "events" VALUES(25,'2026-06-01 09:00:00.000000','reader','paused','subscriber 9','');
INSERT INTO "events" VALUES(26,'2026-06-01 09:00:00.000000','reader','unsubscribed','subscriber 7','');
INSERT INTO "events" VALUES(27,'2026-06-01 09:00:00.000000','reader','erased','subscriber 3','');
INSERT INTO "events" VALUES(28,'2026-06-01 09:00:00.000000','operator (command line)','item corrected','digest 1','atlas');
INSERT INTO "events" VALUES(29,'2026-06-02 09:00:00.000000','token site','card edited','card ember','');
INSERT INTO "events" VALUES(30,'2026-06-02 09:00:00.000000','ledger','changed','card ember','status: Promising → Solid');
INSERT INTO "events" VALUES(31,'2026-06-02 09:00:00.000000','operator (command line)','approved','digest 2','1 item');
INSERT INTO "events" VALUES(32,'2026-06-02 09:00:00.000000','system','released','digest 2','');
INSERT INTO "events" VALUES(33,'2026-06-02 09:00:00.000000','operator (command line)','cancelled','digest 2','Cancelled by operator (command line).');
INSERT INTO "events" VALUES(34,'2026-06-02 09:00:00.000000','token site','card edited','card fable','');
INSERT INTO "events" VALUES(35,'2026-06-02 09:00:00.000000','ledger','changed','card fable','status: Promising → Solid');
INSERT INTO "events" VALUES(36,'2026-06-02 09:00:00.000000','operator (command line)','approved','digest 3','1 item');
INSERT INTO "events" VALUES(37,'2026-06-02 09:00:00.000000','system','released','digest 3','');
INSERT INTO "events" VALUES(38,'2026-06-02 09:00:00.000000','reader','unsubscribed','subscriber 1','');
INSERT INTO "events" VALUES(39,'2026-06-02 09:00:00.000000','token site','card edited','card dial','');
INSERT INTO "events" VALUES(40,'2026-06-02 09:00:00.000000','ledger','changed','card dial','status: Promising → Solid');
INSERT INTO "events" VALUES(41,'2026-06-02 09:00:00.000000','operator (command line)','approved','digest 4','1 item');
INSERT INTO "events" VALUES(42,'2026-06-02 09:00:00.000000','system','released','digest 4','');
INSERT INTO "events" VALUES(43,'2026-06-02 09:00:00.000000','operator (command line)','paused','digest 4','Paused by operator (command line).');
INSERT INTO "events" VALUES(44,'2026-06-02 09:00:00.000000','token site','card edited','card harbour','');
INSERT INTO "events" VALUES(45,'2026-06-02 09:00:00.000000','ledger','changed','card harbour','status: Promising → Solid');
INSERT INTO "events" VALUES(46,'2026-06-02 09:00:00.000000','operator (command line)','approved','digest 5','1 item');
INSERT INTO "events" VALUES(47,'2026-06-02 09:00:00.000000','operator (command line)','taken back','digest 5','');
INSERT INTO "events" VALUES(48,'2026-06-02 09:00:00.000000','operator (command line)','draft edited','digest 6','intro and note:harbour');
INSERT INTO "events" VALUES(49,'2026-06-02 09:00:00.000000','operator (command line)','approved','digest 6','1 item');
INSERT INTO "events" VALUES(50,'2026-06-02 09:00:00.000000','token site','card edited','card gauge','');
INSERT INTO "events" VALUES(51,'2026-06-02 09:00:00.000000','ledger','changed','card gauge','status: Promising → Retired');
INSERT INTO "events" VALUES(52,'2026-06-02 09:00:00.000000','token site','card edited','card ember','');
INSERT INTO "events" VALUES(53,'2026-06-02 09:00:00.000000','ledger','changed','card ember','status: Solid → Retired');
INSERT INTO "events" VALUES(54,'2026-06-02 09:00:00.000000','token site','card edited','card atlas','');
INSERT INTO "events" VALUES(55,'2026-06-02 09:00:00.000000','ledger','changed','card atlas','status: Solid → Retired');
INSERT INTO "events" VALUES(56,'2026-06-02 09:00:00.000000','operator (command line)','items dismissed','digest 7','gauge');
INSERT INTO "events" VALUES(57,'2026-06-02 09:00:00.000000','operator (command line)','items held','digest 7','ember');
INSERT INTO "events" VALUES(58,'2026-06-02 09:00:00.000000','operator (command line)','draft edited','digest 7','note:atlas and subject');
INSERT INTO "events" VALUES(59,'2026-06-02 09:10:00.000000','operator (command line)','item withdrawn','digest 3','fable');
INSERT INTO "events" VALUES(60,'2026-06-02 09:10:00.000000','editor@example.org','signed in','','');
INSERT INTO "events" VALUES(61,'2026-06-02 09:10:00.000000','editor@example.org','test sent','digest 7','');
CREATE TABLE headcounts (
	day DATE NOT NULL, 
	subscribers INTEGER NOT NULL, 
	CONSTRAINT pk_headcounts PRIMARY KEY (day)
);
INSERT INTO "headcounts" VALUES('2026-06-01',13);
INSERT INTO "headcounts" VALUES('2026-06-02',9);
CREATE TABLE items (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	digest_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	card_id TEXT NOT NULL, 
	news JSON NOT NULL, 
	watched JSON NOT NULL, 
	text_hash TEXT NOT NULL, 
	uid TEXT NOT NULL, 
	CONSTRAINT fk_items_digest_id FOREIGN KEY(digest_id) REFERENCES digests (id)
);
INSERT INTO "items" VALUES(1,1,0,'atlas','{"card_id": "atlas", "kind": "changed", "title": "Atlas", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}, {"field": "risk", "label": "data risk", "old": "Low", "new": "High", "path": ["Low", "High"]}], "summary": "A suite of five scenarios.", "url": "https://example.org/atlas", "topics": ["Safety"], "caveat": "Does not measure: Risk in a real deployment.", "evidence": "2 results from 2 sources, 1 source-checked, newest 28 May 2026", "note": "Replicated twice"}','{"status": "Solid", "risk": "High"}','fafb300a786c3e56269b','8ca516d555d89d10b95f19c090225ef5');
INSERT INTO "items" VALUES(2,1,1,'beacon','{"card_id": "beacon", "kind": "changed", "title": "B\u00e9acon", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "A runner for suites.", "url": "", "topics": ["Tools"], "caveat": "Caveat: It is slow on large suites.", "evidence": "1 statement with no source, none source-checked", "note": ""}','{"status": "Solid", "risk": null}','2128ba0cd56bbceb9c38','115c3ddfd1c5f469a5abfb187e6e1352');
INSERT INTO "items" VALUES(3,1,2,'docs/compass','{"card_id": "docs/compass", "kind": "changed", "title": "Compass", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Safety", "Tools"], "caveat": "Mind: it is new.", "evidence": "", "note": ""}','{"status": "Solid", "risk": null}','17ce2e1f01caf5b2e75e','52f455eb31119874922b08a1bf8e4679');
INSERT INTO "items" VALUES(4,2,0,'ember','{"card_id": "ember", "kind": "changed", "title": "Ember", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Tools"], "caveat": "", "evidence": "", "note": ""}','{"status": "Solid", "risk": null}','eaf57bcd5de1eb5d6337','216081496f9c6770a4528999dcc0d2b8');
INSERT INTO "items" VALUES(5,3,0,'fable','{"card_id": "fable", "kind": "changed", "title": "Fable", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Methods"], "caveat": "", "evidence": "", "note": ""}','{"status": "Solid", "risk": null}','3b934e875fd76e6bda1f','f430a336a3c919c37bbf07fee9b076f1');
INSERT INTO "items" VALUES(6,4,0,'dial','{"card_id": "dial", "kind": "changed", "title": "Dial", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Tools"], "caveat": "", "evidence": "", "note": ""}','{"status": "Solid", "risk": null}','5469e5f18681b38cb597','bda5102f6595c782a36fd7324ce362c9');
INSERT INTO "items" VALUES(7,5,0,'harbour','{"card_id": "harbour", "kind": "changed", "title": "Harbour", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Methods"], "caveat": "", "evidence": "", "note": ""}','{"status": "Solid", "risk": null}','b292c5f016d46ca87fe2','14adcf4e5fac1a6ad7e36bc2448076f0');
INSERT INTO "items" VALUES(8,6,0,'harbour','{"card_id": "harbour", "kind": "changed", "title": "Harbour", "changes": [{"field": "status", "label": "status", "old": "Promising", "new": "Solid", "path": ["Promising", "Solid"]}], "summary": "", "url": "", "topics": ["Methods"], "caveat": "", "evidence": "", "note": "A note."}','{"status": "Solid", "risk": null}','b292c5f016d46ca87fe2','44cf80fed2a84edb742283ff6abfab34');
CREATE TABLE problems (
	"key" TEXT NOT NULL, 
	message TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	told_at DATETIME, 
	CONSTRAINT pk_problems PRIMARY KEY ("key")
);
INSERT INTO "problems" VALUES('draft','It has 1 item. Nothing goes out until you approve it.','2026-06-02 09:10:00.000000','2026-06-02 09:10:00.000000');
CREATE TABLE signups (
	token TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	email TEXT NOT NULL, 
	follows TEXT NOT NULL, 
	cadence TEXT NOT NULL, 
	source TEXT NOT NULL, 
	requested_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	used BOOLEAN NOT NULL, 
	CONSTRAINT pk_signups PRIMARY KEY (token)
);
INSERT INTO "signups" VALUES('oku1QOc28tYMeIrPYHSL6nvrzkZz2Xdw','JW7TcJaoHWQEYrkcDM2_Ug','ann@example.org','','each','form','2026-06-01 09:00:00.000000','2026-06-08 09:00:00.000000',1);
INSERT INTO "signups" VALUES('8ZB3TXqtMEtqBhrOHFQ4sprQ5czxJUG3','l03H2c1Kqp3lOZ1iABSui3','pending@example.org','[["methods"], []]','each','form','2026-06-02 09:00:00.000000','2026-06-09 09:00:00.000000',0);
INSERT INTO "signups" VALUES('FVShkgSzn27fZd8O6IqdxrfSuWqQryQV','AUtJvaMaZNGRGgQ160wm6G','newcomer@example.org','','each','form','2026-06-02 09:10:00.000000','2026-06-09 09:10:00.000000',0);
CREATE TABLE state (
	"key" TEXT NOT NULL, 
	value JSON NOT NULL, 
	CONSTRAINT pk_state PRIMARY KEY ("key")
);
INSERT INTO "state" VALUES('secret','"c35490ead3bb46d96b814fdb7bc9256da0168e7e683448dc92063795ff5f07fe"');
INSERT INTO "state" VALUES('scan','{"generation": 16, "rows": 9, "digest": "4735ab47c2f0b5a77a8100804f196aba", "watch": ["status", "risk"], "skipped": [], "unbaselined": [], "timestamp": 1780390800.0, "change_timestamp": 1780390800.0}');
INSERT INTO "state" VALUES('builtin_columns','["caveats", "evidence", "id", "last_verified", "maintainer", "reason", "risk", "sources", "status", "subtitle", "summary", "title", "topics", "url"]');
INSERT INTO "state" VALUES('topics','["Methods", "Safety", "Tools"]');
INSERT INTO "state" VALUES('content','"iQHYcL0jREVvYAQn_YExQKSA6FN1veBV"');
INSERT INTO "state" VALUES('scheduler_alive',1780391400);
INSERT INTO "state" VALUES('housekeeping',1780391400);
INSERT INTO "state" VALUES('sender_alive',1780390800);
INSERT INTO "state" VALUES('needs_an_editor','false');
CREATE TABLE subscribers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	email TEXT NOT NULL, 
	status TEXT NOT NULL, 
	follows TEXT NOT NULL, 
	cadence TEXT NOT NULL, 
	cursor INTEGER NOT NULL, 
	backlog INTEGER NOT NULL, 
	slot_after DATETIME NOT NULL, 
	paused_until DATETIME, 
	consented_at DATETIME, 
	consent_source TEXT NOT NULL, 
	consent_wording TEXT NOT NULL, 
	left_at DATETIME, 
	undo_until DATETIME, 
	CONSTRAINT uq_subscribers_key UNIQUE ("key")
);
INSERT INTO "subscribers" VALUES(1,'7-LpIKVDR_IWO3kEfX_LtG','undecided@example.org','unsubscribed','','each',3,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.','2026-06-02 09:00:00.000000','2026-06-02 10:00:00.000000');
INSERT INTO "subscribers" VALUES(2,'GNsmqsU-sPAjmiH_W8p6sV','complained@example.org','complained','','each',1,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.','2026-06-01 09:00:00.000000',NULL);
INSERT INTO "subscribers" VALUES(4,'LIAAvYyFuG3fmIFmdBZ1Ds','daily-slow@example.org','active','[["tools"], []]','daily',1,0,'2026-06-02 08:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(5,'MHNUVKxaRvsCinVmznJ1tR','weekly@example.org','active','[[], ["beacon", "dial"]]','weekly',0,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(6,'NF95CCsJY-4jQ4MmHb1peO','switching@example.org','active','','each',4,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(7,'PEzUjhBrxxiVFIyziJCGaQ','unsubscribed@example.org','unsubscribed','','each',1,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.','2026-06-01 09:00:00.000000','2026-06-01 10:00:00.000000');
INSERT INTO "subscribers" VALUES(8,'VSyIEqhDCFLfZOJQfODnPd','full@example.org','active','','each',4,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(9,'fQ1NancpVyjlGvPff-PrE7','paused@example.org','paused','','each',1,0,'2026-06-01 09:00:00.000000','2026-07-01 09:00:00.000000',NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(10,'jxSXRKqO3aFufszOiaxX0h','daily@example.org','active','[["safety"], []]','daily',1,0,'2026-06-02 08:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(11,'nyH3jqMdrnEugZHf1ArIDo','daily-refused@example.org','active','','daily',1,0,'2026-06-02 08:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(12,'uoNt4-fnOQbFUnL80pvrwk','dying@example.org','active','','each',4,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.',NULL,NULL);
INSERT INTO "subscribers" VALUES(13,'vvkZU7OCiChBiB__2CQtTM','dead@example.org','bounced','','each',1,0,'2026-06-01 09:00:00.000000',NULL,NULL,'import','Imported on 1 June 2026, attested as opted in by editor@example.org.','2026-06-01 09:00:00.000000',NULL);
INSERT INTO "subscribers" VALUES(14,'JW7TcJaoHWQEYrkcDM2_Ug','ann@example.org','active','','each',4,0,'2026-06-01 09:00:00.000000',NULL,'2026-06-01 09:00:00.000000','form','I want to get The Pack by email. I can unsubscribe at any time.',NULL,NULL);
CREATE INDEX ix_bounces_at ON bounces (at);
CREATE INDEX ix_bounces_digest_id ON bounces (digest_id);
CREATE INDEX ix_bounces_key ON bounces ("key");
CREATE INDEX ix_cards_news_since ON cards (news_since);
CREATE INDEX ix_counters_expires_at ON counters (expires_at);
CREATE INDEX ix_deliveries_digest ON deliveries (digest_id, state);
CREATE INDEX ix_deliveries_key ON deliveries ("key") WHERE key IS NOT NULL;
CREATE INDEX ix_deliveries_queue ON deliveries (state, bulk, due_at, id);
CREATE INDEX ix_deliveries_subscriber_id ON deliveries (subscriber_id);
CREATE INDEX ix_digests_state ON digests (state);
CREATE UNIQUE INDEX uq_digests_draft ON digests (state) WHERE state = 'draft';
CREATE INDEX ix_events_target ON events (target);
CREATE INDEX ix_signups_expires_at ON signups (expires_at);
CREATE INDEX ix_signups_key ON signups ("key");
CREATE INDEX ix_subscribers_due ON subscribers (status, cadence, cursor, id);
CREATE INDEX ix_items_card_id ON items (card_id);
CREATE INDEX ix_items_digest_id ON items (digest_id);
CREATE INDEX ix_corrections_item_id ON corrections (item_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('digests',7);
INSERT INTO "sqlite_sequence" VALUES('editors',1);
INSERT INTO "sqlite_sequence" VALUES('credentials',2);
INSERT INTO "sqlite_sequence" VALUES('subscribers',14);
INSERT INTO "sqlite_sequence" VALUES('deliveries',43);
INSERT INTO "sqlite_sequence" VALUES('items',8);
INSERT INTO "sqlite_sequence" VALUES('corrections',2);
COMMIT;
