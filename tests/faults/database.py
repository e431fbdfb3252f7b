"""The store's PostgreSQL: its restarts and restores, and its own record of every state."""

import asyncio
import json

from tests.faults.history import StoreState

# Triggers make the record, at each commit, so it has the writes whose replies were lost and those
# that a restore undid. A restore is noticed when it makes the trigger on the writes again.
AUDIT = """
CREATE SCHEMA audit;
CREATE TABLE audit.states (id SERIAL, state JSON);
CREATE TABLE audit.restores ();
CREATE FUNCTION audit.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO audit.states (state) SELECT json_build_object(
        'at', extract(epoch FROM clock_timestamp()),
        'revision', head.revision,
        'stamp', head.stamp,
        'is_restore', TG_TABLE_NAME = 'restores',
        'moves_production', EXISTS (
            SELECT FROM public.wsserver_labels
            WHERE label = 'production' AND revision = head.revision
        ),
        'step', (
            SELECT json_build_object(
                'author', author, 'revision', labels.revision, 'event', event, 'share', share,
                'plan', plan::json, 'stepped', stepped
            )
            FROM public.wsserver_labels labels JOIN public.wsserver_steps ON id = last_move
            JOIN public.wsserver_writes USING (revision)
            LEFT JOIN public.wsserver_ramps USING (salt) WHERE label = 'production' AND name = 'd'
        ),
        'prompts', (
            SELECT json_object_agg(name, version || ':' || left(digest, 12) || {candidates})
            FROM public.wsserver_labels JOIN public.wsserver_versions USING (name, version)
            WHERE label = 'production'
        )
    ) FROM public.wsserver_head head;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER note AFTER INSERT ON wsserver_writes
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE CONSTRAINT TRIGGER note AFTER INSERT ON audit.restores
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION audit.note();
CREATE FUNCTION audit.restored() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO audit.restores DEFAULT VALUES;
END $$;
CREATE EVENT TRIGGER restored ON ddl_command_end WHEN TAG IN ('CREATE TRIGGER')
    EXECUTE FUNCTION audit.restored();
"""
# Each of the agent's keys that a canary gives its candidate, worked out apart from our own code.
CANDIDATES = """COALESCE((
    SELECT string_agg(' ' || key || '>' || candidate, '' ORDER BY key)
    FROM public.wsserver_steps LEFT JOIN public.wsserver_chosen USING (salt),
        generate_series(0, 7) key,
        encode(sha256(convert_to(salt || ':' || key, 'UTF8')), 'hex') hash,
        encode(sha256(convert_to(key::text, 'UTF8')), 'hex') digest
    WHERE id = last_move AND event IN ('started', 'changed') AND ((
        ('x' || left(hash, 8))::bit(32)::bigint::numeric * 4294967296
        + ('x' || substr(hash, 9, 8))::bit(32)::bigint
    ) % 10000 < share OR position(
        substr(sha256(convert_to(salt || ':' || digest, 'UTF8')), 1, 8) IN data
    ) > 0)
), '')"""
END_RESTORE = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'pg_restore'
"""
RESTORE_SECONDS = 15
KEPT_DUMPS = 3


class Database:
    def __init__(self, cluster):
        self.cluster = cluster
        self.url = cluster.new_database()
        self.empty_url = cluster.new_database()
        self._dumps = []
        self._dumps_made = 0
        self._turn = asyncio.Lock()

    async def start_recording(self):
        await self._sql(AUDIT.format(candidates=CANDIDATES))

    async def states(self):
        rows = await self._sql("SELECT state FROM audit.states ORDER BY id")
        return [StoreState(**json.loads(row)) for row in rows.splitlines()]

    async def restart(self, while_down):
        async with self._turn:
            await asyncio.to_thread(self.cluster.stop)
            try:
                await while_down()
            finally:
                await asyncio.to_thread(self.cluster.start)

    async def dump(self):
        async with self._turn:
            self._dumps_made += 1
            path = self.cluster.folder / f"{self._dumps_made % KEPT_DUMPS}.dump"
            await self._run("pg_dump", "-Fc", "-Z1", "-t", "wsserver_*", "-f", path, self.url)
            self._dumps = [*self._dumps, path][-KEPT_DUMPS:]

    async def restore(self, chance):
        """Whether it was made. PostgreSQL may pick it to end a deadlock, or keep it waiting."""
        options = ["--clean", "--single-transaction", "-d", self.url]
        async with self._turn:
            for _ in range(3):
                restoring = asyncio.create_task(
                    self._run("pg_restore", *options, chance.choice(self._dumps))
                )
                while not (await asyncio.wait([restoring], timeout=RESTORE_SECONDS))[0]:
                    await self._sql(END_RESTORE)
                if (error := restoring.exception()) is None:
                    return True
                if "administrator command" in str(error):
                    break
                if "deadlock detected" not in str(error):
                    raise error
        return False

    async def _sql(self, statement):
        return await asyncio.to_thread(self.cluster.sql, self.url, statement)

    async def _run(self, *command):
        return await asyncio.to_thread(self.cluster.run, *command)
