"""The command that shows and changes a store's policy."""

from dataclasses import replace
from typing import Annotated

import typer

from wsserver.access import audit, table
from wsserver.access.identity import Scope
from wsserver.access.policy import Policy
from wsserver.cli import rules
from wsserver.cli.options import AsJson, source_of
from wsserver.cli.output import echo, warn, write_json
from wsserver.cli.store import STORE, with_store
from wsserver.db.database import Database, Lane
from wsserver.errors import SetupError

app = typer.Typer()
app.command()(rules.allow)
app.command()(rules.disallow)


@app.callback(invoke_without_command=True)
def policy(
    context: typer.Context,
    store: Annotated[str | None, STORE] = None,
    protect: Annotated[
        list[str] | None,
        typer.Option("--protect", metavar="PATTERN", help="Labels that take the scope promote."),
    ] = None,
    unprotect: Annotated[
        list[str] | None,
        typer.Option("--unprotect", metavar="PATTERN", help="Take a pattern out again."),
    ] = None,
    require_tests: Annotated[
        bool | None,
        typer.Option(
            "--require-tests/--no-require-tests",
            help="Move a protected label only to what has passed its cases.",
        ),
    ] = None,
    require_approval: Annotated[
        bool | None,
        typer.Option(
            "--require-approval/--no-require-approval",
            help="Move a protected label only once a second person approves.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change the rules that bind every node of a store."""
    is_change = bool(protect or unprotect) or (require_tests, require_approval) != (None, None)
    if context.invoked_subcommand:
        # The subcommand would ignore them, and might change the store of WSSERVER_STORE instead.
        if is_change or as_json or source_of(context, "store") == "COMMANDLINE":
            raise SetupError(
                f"'policy {context.invoked_subcommand}' takes its flags after its name"
            )
        return
    if store is None:
        raise SetupError("A policy is kept in a store; pass --store")
    # Before a store is made for it.
    Policy().adding(protect or (), requires_tests=False)

    def edit(before: Policy) -> Policy:
        after = before.unprotecting(unprotect or ()).adding(protect or (), requires_tests=False)
        if require_tests is not None:
            after = replace(after, requires_tests=require_tests)
        if require_approval is not None:
            after = replace(after, requires_approval=require_approval)
        return after

    async def work(database: Database) -> table.State:
        if is_change:
            await table.change_policy(database, audit.administrator(), edit)
        async with database.reading(Lane.READERS) as transaction:
            return await table.read(transaction)

    # To loosen a rule, the store must already have it.
    loosens = bool(unprotect) or False in (require_tests, require_approval)
    show(with_store(store, work, may_create=is_change and not loosens), as_json)


def show(state: table.State, as_json: bool = False) -> None:
    policy = state.policy
    if as_json:
        write_json(policy.as_json() | {"requireToken": state.demands_token})
    else:
        echo("Protected labels  ", (", ".join(policy.protected), "bold"))
        echo("Tests             ", _required(policy.requires_tests))
        echo("Approval          ", _required(policy.requires_approval))
        echo("A token           ", _required(state.demands_token))
        for rule in policy.sign_in.rules:
            echo(f"Rule {rule.id}     {rule}")
    scopes = {each.scope for each in state.identities.values() if not each.has_expired}
    scopes |= {rule.scope for rule in policy.sign_in.rules}
    if policy.requires_approval and Scope.PROMOTE not in scopes:
        warn(
            "No one can approve: the store has no token or rule with the scope promote. "
            "Make a token for each approver, with 'wsserver token create NAME --scope promote'"
        )


def _required(is_required: bool) -> tuple[str, str]:
    return ("required", "bold") if is_required else ("not required", "")
