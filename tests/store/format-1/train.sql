BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'train');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MINIMIZE',1,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(7,1,'sweep','{"format": 1, "kind": "function", "settings": {"function": "train.py:train"}, "identity": {"function": "train.py:train"}, "shown": {"function": "train.py:train"}, "revision": "317ffedf353b", "params": [], "takes_seed": true, "takes_steps": true, "baseline": null, "metric": "val_loss", "maximize": false, "recall": {"steps": 2, "eval_every": 1, "seed": 0, "repeats": 1, "searches": {"grid": {"given": {"x": "5", "mode": "wait"}, "space": {"x": "5", "mode": "wait"}, "trials": null}, "random": {"given": {"x": "0.0..1.0"}, "space": {"x": "0.0..1.0", "mode": ["ok"]}, "trials": 1}}, "last_kind": "grid", "fixed": {"x": "5", "mode": "wait"}, "top": null}}');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,1.1,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,0.6,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,2,1,1.1,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,2,2,NULL,'NAN');
INSERT INTO "trial_intermediate_values" VALUES(5,4,1,3.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,4,2,2.5,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,5,1,3.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,5,2,NULL,'NAN');
INSERT INTO "trial_intermediate_values" VALUES(9,7,1,1.1,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,7,2,0.6,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,7,3,4.33333333333333348136e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,8,1,1.11,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,8,2,0.61,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,8,3,4.43333333333333357018e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,9,1,1.79910000000000014352e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,9,2,1.29910000000000014352e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,10,1,1.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,10,2,0.5,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,10,3,3.33333333333333314829e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,10,4,0.25,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,10,5,0.2,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,10,6,1.66666666666666657414e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,10,7,1.42857142857142849212e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,10,8,0.125,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,11,1,10.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,11,2,9.5,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,12,1,6.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,12,2,5.5,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(19,1,'x',0.1,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(20,2,'x',0.1,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(21,3,'x',0.1,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(22,4,'x',2.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(23,5,'x',2.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(24,6,'x',2.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(25,7,'x',0.1,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(26,8,'x',0.1,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(27,9,'x',0.7991,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(28,10,'x',0.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(30,11,'x',9.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(32,12,'x',5.0,'{"name": "FloatDistribution", "attributes": {"low": 0, "high": 9, "log": false, "step": null}}');
INSERT INTO "trial_params" VALUES(33,1,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(34,2,'mode',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(35,3,'mode',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(36,4,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(37,5,'mode',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(38,6,'mode',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(39,7,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(40,8,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(41,9,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(42,10,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(43,11,'mode',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
INSERT INTO "trial_params" VALUES(44,12,'mode',3.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["ok", "nan", "raise", "wait"]}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(2,1,'sweep','{"number": 0, "trial": 0, "params": {"x": 0.1, "mode": "ok"}, "seed": 0, "spelled": {"x": "1e-1"}, "search": "grid", "revision": "317ffedf353b", "state": "complete", "budget": 2, "score": 0.6, "step": 2, "seconds": 0.18384893999996166, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(3,1,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(5,2,'sweep','{"number": 1, "trial": 1, "params": {"x": 0.1, "mode": "nan"}, "seed": 0, "spelled": {"x": "1e-1"}, "search": "grid", "revision": "317ffedf353b", "state": "diverged", "budget": 2, "score": 1.1, "step": 2, "seconds": 0.18123148499989838, "cause": "val_loss was nan at step 2"}');
INSERT INTO "trial_user_attributes" VALUES(6,2,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(8,3,'sweep','{"number": 2, "trial": 2, "params": {"x": 0.1, "mode": "raise"}, "seed": 0, "spelled": {"x": "1e-1"}, "search": "grid", "revision": "317ffedf353b", "state": "failed", "budget": 2, "score": null, "step": null, "seconds": 0.1770176669999728, "cause": "ValueError: a bad value"}');
INSERT INTO "trial_user_attributes" VALUES(10,4,'sweep','{"number": 3, "trial": 3, "params": {"x": 2, "mode": "ok"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "complete", "budget": 2, "score": 2.5, "step": 2, "seconds": 0.1883903579998787, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(11,4,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(13,5,'sweep','{"number": 4, "trial": 4, "params": {"x": 2, "mode": "nan"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "diverged", "budget": 2, "score": 3.0, "step": 2, "seconds": 0.18046176600000763, "cause": "val_loss was nan at step 2"}');
INSERT INTO "trial_user_attributes" VALUES(14,5,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(16,6,'sweep','{"number": 5, "trial": 5, "params": {"x": 2, "mode": "raise"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "failed", "budget": 2, "score": null, "step": null, "seconds": 0.17660667299992383, "cause": "ValueError: a bad value"}');
INSERT INTO "trial_user_attributes" VALUES(18,7,'sweep','{"number": 6, "trial": 0, "params": {"x": 0.1, "mode": "ok"}, "seed": 0, "spelled": {"x": "1e-1"}, "search": "grid", "revision": "317ffedf353b", "state": "complete", "budget": 3, "score": 0.43333333333333335, "step": 3, "seconds": 0.18276575400000183, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(19,7,'sweep:metrics','{"train_loss": [1.0, 0.5, 0.3333333333333333]}');
INSERT INTO "trial_user_attributes" VALUES(21,8,'sweep','{"number": 7, "trial": 7, "params": {"x": 0.1, "mode": "ok"}, "seed": 1, "spelled": {"x": "1e-1"}, "search": "grid", "revision": "317ffedf353b", "state": "complete", "budget": 3, "score": 0.44333333333333336, "step": 3, "seconds": 0.19705230399995344, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(22,8,'sweep:metrics','{"train_loss": [1.0, 0.5, 0.3333333333333333]}');
INSERT INTO "trial_user_attributes" VALUES(24,9,'sweep','{"number": 8, "trial": 8, "params": {"x": 0.7991, "mode": "ok"}, "seed": 0, "spelled": {}, "search": "random", "revision": "317ffedf353b", "state": "complete", "budget": 2, "score": 1.2991000000000001, "step": 2, "seconds": 0.21567117800009328, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(25,9,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(29,10,'sweep','{"number": 9, "trial": 9, "params": {"x": 0, "mode": "ok"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "complete", "budget": 8, "score": 0.125, "step": 8, "seconds": 0.3169697040000301, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(30,10,'sweep:metrics','{"train_loss": [1.0, 0.5, 0.3333333333333333, 0.25, 0.2, 0.16666666666666666, 0.14285714285714285, 0.125]}');
INSERT INTO "trial_user_attributes" VALUES(32,11,'sweep','{"number": 10, "trial": 10, "params": {"x": 9, "mode": "ok"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "stopped", "budget": 8, "score": 9.5, "step": 2, "seconds": 0.3325877479999235, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(33,11,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
INSERT INTO "trial_user_attributes" VALUES(37,12,'sweep','{"number": 11, "trial": 11, "params": {"x": 5, "mode": "wait"}, "seed": 0, "spelled": {}, "search": "grid", "revision": "317ffedf353b", "state": "interrupted", "budget": 2, "score": 5.5, "step": 2, "seconds": 3.0541957999998885, "cause": ""}');
INSERT INTO "trial_user_attributes" VALUES(38,12,'sweep:metrics','{"train_loss": [1.0, 0.5]}');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,0.6,'FINITE');
INSERT INTO "trial_values" VALUES(2,4,0,2.5,'FINITE');
INSERT INTO "trial_values" VALUES(3,7,0,4.33333333333333348136e-01,'FINITE');
INSERT INTO "trial_values" VALUES(4,8,0,4.43333333333333357018e-01,'FINITE');
INSERT INTO "trial_values" VALUES(5,9,0,1.29910000000000014352e+00,'FINITE');
INSERT INTO "trial_values" VALUES(6,10,0,0.125,'FINITE');
INSERT INTO "trial_values" VALUES(7,11,0,9.5,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 14:04:33.675128','2027-01-02 14:04:33.859905');
INSERT INTO "trials" VALUES(2,1,1,'FAIL','2027-01-02 14:04:33.859599','2027-01-02 14:04:34.041600');
INSERT INTO "trials" VALUES(3,2,1,'FAIL','2027-01-02 14:04:34.041336','2027-01-02 14:04:34.219137');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 14:04:34.218884','2027-01-02 14:04:34.408103');
INSERT INTO "trials" VALUES(5,4,1,'FAIL','2027-01-02 14:04:34.407829','2027-01-02 14:04:34.589034');
INSERT INTO "trials" VALUES(6,5,1,'FAIL','2027-01-02 14:04:34.588783','2027-01-02 14:04:34.765815');
INSERT INTO "trials" VALUES(7,6,1,'COMPLETE','2027-01-02 14:04:36.116868','2027-01-02 14:04:36.300081');
INSERT INTO "trials" VALUES(8,7,1,'COMPLETE','2027-01-02 14:04:36.849658','2027-01-02 14:04:37.047220');
INSERT INTO "trials" VALUES(9,8,1,'COMPLETE','2027-01-02 14:04:37.606869','2027-01-02 14:04:37.823105');
INSERT INTO "trials" VALUES(10,9,1,'COMPLETE','2027-01-02 14:04:38.466686','2027-01-02 14:04:38.784469');
INSERT INTO "trials" VALUES(11,10,1,'PRUNED','2027-01-02 14:04:38.784206','2027-01-02 14:04:39.117312');
INSERT INTO "trials" VALUES(12,11,1,'WAITING','2027-01-02 14:04:39.962957',NULL);
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
