package program

import "sayso/approvals/risk/rule"

var databases = []Program{
	{Names: "psql pgcli", Values: "-c --command -f --file -d --dbname -h --host -p --port -U --username -o --output -v --set -F -P", Aim: Postgres,
		Does: []Effect{{RunsSQL, "-c|--command"}, {RunsSQLFile, "-f|--file; =-"}, {Writes, "-o|--output"}}},
	{Names: "mysql mariadb mycli", Values: "-e --execute --init-command -h --host -P --port -u --user -p? -D --database -S", Aim: MySQL,
		Does: []Effect{{RunsSQL, "-e|--execute|--init-command"}, {RunsSQLFile, "=-"}}},
	{Names: "sqlite sqlite3 duckdb litecli", Values: "-cmd -init -c -s -separator", Style: Words, Safe: "-readonly; :memory: $",
		Does: []Effect{{Reads, "1"}, {RunsSQL, "2..; -cmd|-c|-s"}, {RunsSQLFile, "-init; =-"}}},
	{Names: "sqlcmd osql", Values: "-Q -q -i -S -U -P -d", Does: []Effect{{RunsSQL, "-Q|-q"}, {RunsSQLFile, "-i; =-"}}},
	{Names: "clickhouse-client clickhouse cqlsh snowsql snow trino presto beeline hive spark-sql impala-shell cockroach usql sqlplus ysqlsh vsql isql db2 cypher-shell",
		Values: "-q --query -e --execute -c --command -f --file",
		Does:   []Effect{{RunsSQL, "-q|--query|-e|--execute|-c|--command; all"}, {RunsSQLFile, "-f|--file; =-"}},
		Risks:  []Risk{{rule.DataAdmin, "node decommission|drain"}}},
	{Names: "dropdb pg_dropcluster pg_resetwal", Aim: Postgres, Risks: []Risk{{rule.DataDestroy, "always"}}},
	{Names: "dropuser", Aim: Postgres, Risks: []Risk{{rule.DataAdmin, "always"}}},
	{Names: "pg_restore", Aim: Postgres, Risks: []Risk{{rule.DataDestroy, "-c|--clean"}}},
	{Names: "pg_dump pg_dumpall mysqldump mariadb-dump mongodump mongoexport", Values: "-f --file -o --out --result-file", Style: Telling,
		Does: []Effect{{Writes, "-f|--file|-o|--out|--result-file"}}},
	{Names: "pg_ctl pg_ctlcluster", Values: "-D -m -l -o", Risks: []Risk{{rule.Service, "... stop|kill"}, {rule.DataAdmin, "... promote"}}},
	{Names: "mysqladmin mariadb-admin", Values: "-h -u -p? -P -S", Aim: MySQL,
		Risks: []Risk{{rule.DataDestroy, "... drop"}, {rule.DataAdmin, "... shutdown|password|kill|stop-slave|stop-replica"}}},
	{Names: "redis-cli valkey-cli keydb-cli", Values: "-h -p -a -n -u -s -r -i --user --pass --pattern", Does: []Effect{{Obeys, "="}}, Risks: []Risk{
		{rule.DataDestroy, "flushall|flushdb|swapdb|del|unlink; eval *flushall*|*flushdb*|*del*; script|function flush"},
		{rule.DataAdmin, "shutdown|slaveof|replicaof|migrate|failover|debug; config set|rewrite; acl setuser|deluser; module load; client kill; cluster reset|forget|failover|flushslots"}}},
	{Names: "mongo mongosh", Values: "--host --port -u -p --username --password", Does: []Effect{{Obeys, "="}}, Risks: []Risk{
		{rule.DataDestroy, "... *dropdatabase*|*.drop(*|*.deletemany(*|*.remove(*|*.dropindex*|*.updatemany({}*; --eval=*dropdatabase*|--eval=*.drop(*|--eval=*.deletemany(*|--eval=*.remove(*"},
		{rule.DataAdmin, "... *shutdown*|*dropuser*|*dropallusers*|*droprole*|*grantroles*|*createuser*|*rs.remove*|*rs.stepdown*|*rs.reconfig*"}}},
	{Names: "mongorestore mongoimport", Safe: "--dryRun", Risks: []Risk{{rule.DataDestroy, "--drop"}}},
	{Names: "etcdctl", Risks: []Risk{{rule.DataDestroy, "del|rm|rmdir|compact*; snapshot restore"}, {rule.DataAdmin, "member remove; auth disable; user|role delete"}}},
	{Names: "nodetool", Risks: []Risk{{rule.DataAdmin, "decommission|removenode|assassinate|drain|clearsnapshot|stopdaemon|truncatehints"}}},
	{Names: "influx neo4j-admin nats rpk pulsar-admin zkcli.sh typesense cbt", Risks: []Risk{{rule.DataDestroy, "... delete|deleteall|deletetable|rm|rmr|purge|drop; --execute=*drop*"}}},
	{Names: "kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh kafka-configs kafka-configs.sh kafka-acls kafka-acls.sh",
		Safe: "--dry-run", Risks: []Risk{{rule.DataDestroy, "--delete|--delete-offsets|--remove; --reset-offsets --execute"}, {rule.DataAdmin, "--alter|--add"}}},
	{Names: "kafka-delete-records kafka-delete-records.sh", Risks: []Risk{{rule.DataDestroy, "always"}}},
	{Names: "rabbitmqctl rabbitmqadmin", Risks: []Risk{{rule.DataDestroy, "reset|force_reset|purge*|delete*"}, {rule.DataAdmin, "stop|stop_app|shutdown|forget_cluster_node|clear_*|change_password"}}},
	{Names: "hdfs hadoop", Style: Words, Risks: []Risk{{rule.DataDestroy, "-rm|-rmr|-expunge|-format"}}},

	// An agent that keeps its terminal may be typing into a client that an earlier command opened.
	{Names: "drop", Risks: []Risk{{rule.DataDestroy, "table|database|schema|index|view|keyspace"}, {rule.DataAdmin, "user|role"}}},
	{Names: "delete", Risks: []Risk{{rule.DataDestroy, "from * !where"}}},
	{Names: "update", Risks: []Risk{{rule.DataDestroy, "* set !where"}}},
	{Names: "alter", Risks: []Risk{{rule.DataDestroy, "table ... drop"}}},
	{Names: "flushall flushdb", Risks: []Risk{{rule.DataDestroy, "always"}}},

	{Names: "prisma", Risks: []Risk{{rule.DataDestroy, "migrate reset; db push --force-reset|--accept-data-loss"}}, Does: []Effect{{RunsSQLFile, "--file if db execute; =- if db execute"}}},
	{Names: "rails rake", Risks: []Risk{
		{rule.DataDestroy, "... db:drop*|db:reset|db:purge*|db:truncate_all|db:schema:load|db:structure:load|db:migrate:reset|db:migrate:down|db:rollback|db:seed:replant; runner|r *delete_all*|*destroy_all*"},
		{rule.SecretReveal, "credentials:show|credentials:edit"}, {rule.Publish, "release"}}},
	{Names: "manage.py django-admin django flask", Risks: []Risk{{rule.DataDestroy, "flush|reset_db|reset_schema; migrate * zero; db downgrade"}}},
	{Names: "artisan", Risks: []Risk{{rule.DataDestroy, "migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe"}}},
	{Names: "alembic flyway liquibase dbmate goose migrate sqlx diesel knex sequelize sequelize-cli typeorm drizzle-kit atlas sqitch", Safe: "--dry-run|--sql", Risks: []Risk{
		{rule.DataDestroy, "... downgrade|clean|undo|dropall|drop-all|drop|down|down-to|reset|revert|rollback*|migrate:rollback|migrate:down|db:drop|db:migrate:undo*|schema:drop|migration:revert|delete; push --force"}}},
	{Names: "wp drush", Risks: []Risk{{rule.DataDestroy, "db drop|reset|clean; site empty|delete; sql-drop|sql:drop"}}},
	{Names: "dbt", Risks: []Risk{{rule.DataDestroy, "--full-refresh"}}},
}
