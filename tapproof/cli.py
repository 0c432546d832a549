"""The command line. It imports nothing heavy until a command is chosen, so that `--help` answers at once."""

import atexit
import gc
import io
import os
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from agent_pod.devices.browser.process import BrowserProcess
    from tapproof.suite.jobs import RunFlags

app = typer.Typer(
    help="Describe a mobile test in plain words; get a verdict with proof.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, and so secrets.
    context_settings={"help_option_names": ["-h", "--help"]},
)

DEFAULT_OUT = Path("tapproof-results")
Paths = Annotated[
    list[Path] | None, Argument(help="Journeys, features or flows, or folders of them. Default: this folder.")
]
Tags = Annotated[list[str] | None, Option("--tag", help="Only journeys with one of these tags.")]
ExcludedTags = Annotated[list[str] | None, Option("--exclude-tag", help="Skip journeys with one of these tags.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on stdout.")]
Out = Annotated[Path, Option(help="The folder for results and reports.")]
Url = Annotated[str | None, Option(help="The web page to open.")]
App = Annotated[str | None, Option(help="An installed app's package or bundle id.")]
Apks = Annotated[list[Path] | None, Option(help="An APK to install. Repeat it for splits.")]
Device = Annotated[str | None, Option(help="An adb serial or WebDriverAgent URL.")]
Profile = Annotated[str | None, Option(help="The phone that the browser emulates, or WxH.")]
Variables = Annotated[list[str] | None, Option("-e", "--env", help="A variable. Repeatable.", metavar="NAME=VALUE")]
Reset = Annotated[
    Literal["data", "reinstall", "none"] | None, Option(help="How the app is reset when it starts. Default: data.")
]
SessionName = Annotated[str, Option("--name", help="Which of this folder's sessions is meant.")]


def _option(panel: str, help: str, *names: str, **options: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False, **options)


def _settings() -> dict[str, str]:
    from tapproof.settings import load_settings

    return load_settings(os.environ, Path())


def _browser_started_early(context: typer.Context, wanted: bool) -> "list[BrowserProcess]":
    """Start the browser now, so that it gets ready while the command is imported."""
    from agent_pod.devices.browser.process import started_early

    return context.with_resource(started_early(_settings(), wanted))


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _target(**given: Any) -> "RunFlags":
    from tapproof.commands.target import target_flags

    return target_flags(**given)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tapproof {version('tapproof')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", help="Print the version.", callback=_version, is_eager=True)] = False,
) -> None:
    pass


@app.command()
def init(url: Url = None, app: App = None, apk: Apks = None, device: Device = None) -> None:
    """Write a first journey from the app's first screen, with settings and a CI workflow. With no app, use the demo."""
    from tapproof.commands.init import init as command

    raise typer.Exit(command(_target(url=url, app=app, apk=apk, device=device), _settings()))


@app.command()
def studio(
    file: Annotated[Path | None, Argument(help="The journey to open, or to create. Default: a new one.")] = None,
    url: Url = None,
    app: App = None,
    apk: Apks = None,
    device: Device = None,
    profile: Profile = None,
    reset: Reset = None,
    env: Variables = None,
    port: Annotated[int, Option(help="The port to listen on. 0 picks a free one.", min=0, max=65535)] = 0,
    open_page: Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")] = True,
) -> None:
    """Record, step through and mend a journey, on a local page."""
    from tapproof.commands.studio import studio as command

    flags = _target(url=url, app=app, apk=apk, device=device, profile=profile, reset=reset, env=env)
    raise typer.Exit(command(file, flags, port, open_page, _settings()))


@app.command()
def run(
    command_context: typer.Context,
    paths: Paths = None,
    task: Annotated[str | None, Option(help="A test in free words, or plain steps one to a line.")] = None,
    tag: Tags = None,
    exclude_tag: ExcludedTags = None,
    grep: Annotated[str | None, Option(help="Only journeys with this text in their name or path.")] = None,
    last_failed: Annotated[bool, Option("--last-failed", help="Only journeys that did not pass last time.")] = False,
    watch: Annotated[bool, Option("--watch", help="Run again whenever a journey or the app's code is saved.")] = False,
    url: Annotated[str | None, _option("Target", "The web page to test.")] = None,
    app: Annotated[str | None, _option("Target", "An installed app's package or bundle id.")] = None,
    apk: Annotated[list[Path] | None, _option("Target", "An APK to install. Repeat it for splits.")] = None,
    device: Annotated[list[str] | None, _option("Target", "An adb serial or WebDriverAgent URL. Repeatable.")] = None,
    platform: Annotated[
        Literal["web", "android", "android-tv", "ios"] | None,
        _option("Target", "Inferred from the target if left out."),
    ] = None,
    profile: Annotated[
        list[str] | None, _option("Target", "The phone that the browser emulates, or WxH. Repeatable.")
    ] = None,
    reset: Annotated[
        Literal["data", "reinstall", "none"] | None,
        _option("Target", "How the app is reset before each run. Default: data."),
    ] = None,
    dark_mode: Annotated[
        bool | None, _option("Display", "Use the dark theme, or the light one.", "--dark-mode/--light-mode")
    ] = None,
    font_scale: Annotated[float | None, _option("Display", "The size of text, from 0.5 to 3. Normal is 1.")] = None,
    locale: Annotated[str | None, _option("Display", "The language, such as de-DE.")] = None,
    rotation: Annotated[Literal["portrait", "landscape"] | None, _option("Display", "How the screen is held.")] = None,
    env: Annotated[
        list[str] | None, _option("Input", "A variable. Repeatable.", "-e", "--env", metavar="NAME=VALUE")
    ] = None,
    secret: Annotated[list[str] | None, _option("Input", "A variable to mask. Repeatable.", metavar="NAME")] = None,
    context: Annotated[Path | None, _option("Input", "A .txt, .md, .docx or .pdf checklist for the model.")] = None,
    timeout: Annotated[float | None, _option("Limits", "Seconds that a step waits. Default: 5.")] = None,
    max_steps: Annotated[int | None, _option("Limits", "Actions that a model may choose. Default: 50.")] = None,
    max_seconds: Annotated[float | None, _option("Limits", "Seconds for each run. Default: 900.")] = None,
    max_tokens: Annotated[int | None, _option("Limits", "Model tokens for each run. Default: 1,000,000.")] = None,
    workers: Annotated[
        int | None, _option("Suite", "Browsers to run side by side. Default: 1, or a gateway's fleet.", min=1, max=64)
    ] = None,
    retries: Annotated[int, _option("Suite", "Further attempts at a journey that does not pass.", min=0, max=10)] = 0,
    repeat: Annotated[int, _option("Suite", "Run each journey this many times, to find flakes.", min=1, max=1000)] = 1,
    allow_flaky: Annotated[
        bool, _option("Suite", "Exit 0 if a retry passes after a failure.", "--allow-flaky")
    ] = False,
    fail_fast: Annotated[bool, _option("Suite", "Begin no more once a journey has not passed.", "--fail-fast")] = False,
    shard: Annotated[str | None, _option("Suite", "Run only part I of N, such as 2/3.", metavar="I/N")] = None,
    out: Annotated[Path, _option("Output", f"The folder for results. Default: {DEFAULT_OUT}.")] = DEFAULT_OUT,
    json: Annotated[bool, _option("Output", "Print only the results, as JSON, on stdout.", "--json")] = False,
    junit: Annotated[Path | None, _option("Output", "Write JUnit XML here.")] = None,
    video: Annotated[bool, _option("Output", "Keep a video of each run.", "--video")] = False,
    dry_run: Annotated[bool, _option("Output", "Only say how each step would be carried out.", "--dry-run")] = False,
    audit: Annotated[bool, _option("Audits", "Inspect every screen, and fail on new findings.", "--audit")] = False,
    accept_findings: Annotated[
        bool, _option("Audits", "Keep what is found as known, so that only new findings fail.", "--accept-findings")
    ] = False,
    accept_visual: Annotated[
        bool, _option("Audits", "Keep each new or changed screenshot as its baseline.", "--accept-visual")
    ] = False,
    frozen: Annotated[bool, _option("Recordings", "Never heal a step, and never write a lock.", "--frozen")] = False,
    save: Annotated[Path | None, _option("Recordings", "If the task passes, write it here as a journey.")] = None,
    gateway: Annotated[
        str | None, _option("Gateway", "Run on this gateway's fleet, with the key in TAPPROOF_API_KEY.", metavar="URL")
    ] = None,
    build: Annotated[str | None, _option("Gateway", "What is being tested, such as a commit or a version.")] = None,
    priority: Annotated[
        int | None, _option("Gateway", "From -100 to 100. Higher numbers run first. Default: 0.", min=-100, max=100)
    ] = None,
) -> None:
    """Run journeys, or a task. Exits 0 if all passed, 1 if the app failed, 2 on bad input, 3 otherwise."""
    on_a_phone = app or apk or device or platform not in (None, "web")
    spare_browsers = _browser_started_early(command_context, not (on_a_phone or gateway or dry_run or watch))
    from tapproof.commands import run as command
    from tapproof.suite.jobs import RunFlags
    from tapproof.suite.selection import read_shard
    from tapproof.suite.worker_pool import AttemptPolicy

    flags = RunFlags(
        _given(url=url, app=app, platform=platform, reset=reset, step_timeout=timeout, frozen=frozen)
        | _given(video=video or None, audit=audit or None)
        | _given(accept_findings=accept_findings or None, accept_visual=accept_visual or None),
        apks=apk or (),
        context=context,
        profiles=profile or (),
        devices=device or (),
        variables=command.read_variables(env or ()),
        secrets=secret or (),
        display=_given(dark_mode=dark_mode, font_scale=font_scale, locale=locale, rotation=rotation),
        budgets=_given(steps=max_steps, seconds=max_seconds, tokens=max_tokens),
    )
    part = None if shard is None else read_shard(shard)
    selection = command.JourneySelection(paths or (), task, tag or (), exclude_tag or (), grep, last_failed, part)
    attempts = AttemptPolicy(retries, repeat, fail_fast)
    options = command.RunOptions(
        out, json, junit, dry_run, workers, attempts, allow_flaky, save, gateway, build, priority
    )
    if watch:
        from tapproof.commands.watch import watch as run_on_changes

        raise typer.Exit(run_on_changes(selection, flags, options, _settings))
    raise typer.Exit(command.run(selection, flags, options, _settings(), spare_browsers))


@app.command()
def explore(
    url: Url = None,
    app: App = None,
    apk: Apks = None,
    device: Device = None,
    profile: Profile = None,
    reset: Reset = None,
    env: Variables = None,
    setup: Annotated[Path | None, Option(help="A journey to run at each clean start, such as a sign-in.")] = None,
    max_seconds: Annotated[
        float | None, Option(help="Seconds to walk, before shrinking and the suite. Default: 60, or 300 on a phone.")
    ] = None,
    max_actions: Annotated[int | None, Option(help="End the walk after this many actions.")] = None,
    seed: Annotated[int | None, Option(help="Repeat the walk that had this seed. Default: a new one.")] = None,
    always: Annotated[
        list[str] | None, Option(help="A plain check that must hold after every action. Repeatable.", metavar="CHECK")
    ] = None,
    allow: Annotated[
        list[str] | None,
        Option(help="Also do this: deleting, paying, sending, signing-out or forms. Repeatable.", metavar="KIND"),
    ] = None,
    avoid: Annotated[
        list[str] | None, Option(help="Leave controls with these words alone. Repeatable.", metavar="WORDS")
    ] = None,
    suite: Annotated[bool, Option("--suite/--no-suite", help="Write a suite, or only look for bugs.")] = True,
    out: Annotated[Path, Option(help="The folder for the report, the bugs and the suite.")] = DEFAULT_OUT / "explore",
    json: Json = False,
) -> None:
    """Walk an app with no test to follow, shrink each bug, and write a suite. Exits 1 if it found a bug."""
    from tapproof.commands import explore as command

    flags = _target(url=url, app=app, apk=apk, device=device, profile=profile, reset=reset, env=env)
    limits = _given(max_seconds=max_seconds, max_actions=max_actions, seed=seed)
    options = command.read_options(limits | _given(always=always, allow=allow, avoid=avoid, suite=suite))
    raise typer.Exit(command.explore(flags, options, setup, out, json, _settings()))


@app.command()
def mutate(
    paths: Paths = None,
    tag: Tags = None,
    exclude_tag: ExcludedTags = None,
    url: Url = None,
    app: App = None,
    apk: Apks = None,
    device: Device = None,
    profile: Profile = None,
    env: Variables = None,
    timeout: Annotated[float | None, Option(help="Seconds that a step waits. Default: 5.", min=0.1, max=3600)] = None,
    json: Json = False,
) -> None:
    """Break each action of a journey in turn. Exits 1 if the journey still passes, and offers a check to add."""
    from tapproof.commands.mutate import mutate as command
    from tapproof.commands.run import JourneySelection

    flags = _target(url=url, app=app, apk=apk, device=device, profile=profile, env=env)
    flags.spec.update(_given(step_timeout=timeout))
    raise typer.Exit(
        command(JourneySelection(paths or (), None, tag or (), exclude_tag or ()), flags, json, _settings())
    )


@app.command()
def report(
    folders: Annotated[list[Path], Argument(help="The results folder of each shard.")],
    out: Out = DEFAULT_OUT,
    junit: Annotated[Path | None, Option(help="Write JUnit XML here.")] = None,
    allow_flaky: Annotated[bool, Option("--allow-flaky", help="Exit 0 if a retry passed after a failure.")] = False,
) -> None:
    """Merge the results of shards into one report. Exits as `run` does, and with 2 if a shard is missing."""
    from tapproof.commands.report import report as merge

    raise typer.Exit(merge(folders, out, junit, allow_flaky, _settings()))


@app.command()
def demo(
    defect: Annotated[list[str] | None, Option(help="The defect of the broken shop. Repeatable.")] = None,
    serve: Annotated[bool, Option("--serve", help="Only serve the shop, to write journeys against.")] = False,
    port: Annotated[int, Option(help="The port for --serve.", min=0, max=65535)] = 8000,
    out: Out = DEFAULT_OUT,
) -> None:
    """Test the bundled shop, once working and once broken. Exits 0 if both verdicts are right."""
    from tapproof.commands import demo as command

    raise typer.Exit(command.serve(defect or (), port) if serve else command.demo(defect or (), out, _settings()))


@app.command("list")
def list_(paths: Paths = None, tag: Tags = None, exclude_tag: ExcludedTags = None, json: Json = False) -> None:
    """List the journeys found."""
    from tapproof.commands.listing import list_journeys

    raise typer.Exit(list_journeys(paths or (), tag or (), exclude_tag or (), json))


@app.command()
def schema() -> None:
    """Print the JSON schema of a journey file, for editors."""
    import json

    from formats.schema import journey_schema

    print(json.dumps(journey_schema(), indent=2))


@app.command()
def screen(
    dump: Annotated[Path | None, Argument(help="An Android or iOS hierarchy. Default: the attached phone's.")] = None,
    url: Annotated[str | None, Option(help="Read this web page instead.")] = None,
    device: Annotated[str | None, Option(help="An adb serial or WebDriverAgent URL.")] = None,
    profile: Annotated[str | None, Option(help="The phone that the browser emulates, or WxH.")] = None,
    image: Annotated[Path | None, Option(help="The dump's screenshot. Default: a .png or .jpg beside it.")] = None,
    boxes: Annotated[Path | None, Option(help="Write the screenshot here as a PNG, with numbered boxes.")] = None,
    json: Json = False,
) -> None:
    """Show a screen as the model reads it."""
    from tapproof.commands.screen import capture, show

    raise typer.Exit(show(capture(dump, image, url, device, profile, _settings()), boxes, json))


@app.command()
def pod(
    command_context: typer.Context,
    port: Annotated[int, Option(help="The port to listen on. 0 picks a free one.", min=0, max=65535)] = 8080,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    device: Annotated[str | None, Option(help="An adb serial or WebDriverAgent URL. Default: ADB_SERIAL.")] = None,
    url: Annotated[str | None, Option(help="The page for requests that name no target.")] = None,
    app: Annotated[str | None, Option(help="The app for requests that name no target.")] = None,
    profile: Annotated[str | None, Option(help="The phone that the browser emulates, or WxH.")] = None,
    wait: Annotated[bool, Option("--wait", help="Wait for the phone to appear and boot.")] = False,
) -> None:
    """Serve one device over A2A, OpenAI's API and MCP, with a live view. With no phone named, it is the browser."""
    on_a_phone = device or app or wait or _settings().get("ADB_SERIAL")
    spare_browsers = _browser_started_early(command_context, not on_a_phone)
    from tapproof.commands.pod import pod as serve

    flags = _given(port=port, host=host, device=device, url=url, app=app, profile=profile)
    raise typer.Exit(serve(flags, _settings(), wait, spare_browsers))


@app.command()
def serve(
    port: Annotated[int, Option(help="The port to listen on. 0 picks a free one.", min=0, max=65535)] = 8700,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve the gateway: a queue over a warm pool of pods, with its API and its dashboard."""
    from tapproof.commands.serve import serve as command

    raise typer.Exit(command({"port": port, "host": host}, _settings()))


@app.command()
def doctor(
    device: Annotated[str | None, Option(help="Try every ability on this phone, in Settings and its browser.")] = None,
    only: Annotated[Literal["browser", "android", "model", "docker"] | None, Option(help="Check only this.")] = None,
    report: Annotated[Path | None, Option(help="With --device, write a zip file for a bug report.")] = None,
) -> None:
    """Say what is missing and how to get it. Exits 3 if something is broken."""
    from tapproof.commands.doctor import doctor as examine

    raise typer.Exit(examine(device, only, report, _settings()))


@app.command()
def token(
    run_id: Annotated[str | None, Option(help="A run's id, or the pod's for all of its runs. Default: RUN_ID.")] = None,
    control: Annotated[bool, Option("--control", help="Let its holder touch the device, and not only watch.")] = False,
    role: Annotated[Literal["viewer", "observer"], Option(help="`viewer` is the same as --control.")] = "observer",
    seconds: Annotated[int, Option(help="How many seconds it lasts.", min=1, max=366 * 86400)] = 3600,
) -> None:
    """Create a token for watching a pod's live view, signed with STREAM_HMAC_SECRET."""
    from tapproof.commands.token import token as create

    print(create(run_id, "viewer" if control else role, seconds, _settings()))


@app.command()
def mcp(
    transport: Annotated[Literal["stdio", "http"], Option(help="With http, it listens on loopback.")] = "stdio",
    port: Annotated[int | None, Option(help="For http. Default: 8765. 0 picks a free one.", min=0, max=65535)] = None,
) -> None:
    """Serve MCP, so that a coding agent can drive this machine's browser and phones."""
    from tapproof.commands.mcp import serve

    serve(_settings(), transport, port)


session = typer.Typer(help="Hold one device between shell commands.", no_args_is_help=True)
app.add_typer(session, name="session")


@session.command("open")
def open_session(
    url: Url = None,
    app: App = None,
    apk: Apks = None,
    device: Device = None,
    profile: Profile = None,
    reset: Reset = None,
    env: Variables = None,
    name: SessionName = "default",
) -> None:
    """Open the app on a clean device, and show its screen."""
    from tapproof.session import client

    apks = [str(path) for path in apk or ()]
    target = _given(url=url, app=app, apk=apks, device=device, profile=profile, reset=reset, env=env)
    raise typer.Exit(client.open_session(name, target, _settings()))


@session.command()
def step(
    text: Annotated[
        list[str], Argument(help="One step, in quotes, or several. #7 names element 7 of the last screen.")
    ],
    name: SessionName = "default",
) -> None:
    """Run steps until one does not pass, and show the new screen. Exits as `run` does."""
    from tapproof.session import client

    raise typer.Exit(client.run_steps(name, text, _settings()))


@session.command("screen")
def session_screen(
    image: Annotated[Path | None, Option(help="Also write the screenshot here, as a PNG with numbered boxes.")] = None,
    name: SessionName = "default",
) -> None:
    """Show the screen as a numbered list."""
    from tapproof.session import client

    raise typer.Exit(client.ask(name, {"type": "screen", "path": image and str(image.absolute())}))


@session.command()
def save(
    file: Annotated[Path, Argument(help="Such as journeys/checkout.journey.yaml.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
    name: SessionName = "default",
) -> None:
    """Write the steps that passed as a journey."""
    from tapproof.session import client

    raise typer.Exit(client.ask(name, {"type": "save", "path": str(file.absolute()), "overwrite": overwrite}))


@session.command("list")
def list_sessions() -> None:
    """List your open sessions, in every folder."""
    from tapproof.session import client

    client.list_sessions()


@session.command()
def close(name: SessionName = "default") -> None:
    """Give the device up, and restore its settings."""
    from tapproof.session import client

    raise typer.Exit(client.ask(name, {"type": "close"}))


def main() -> None:
    from protocol.errors import BadInput, TapproofError

    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot encode a tick mark.
        sys.stdout.reconfigure(errors="replace")
    # At Python's threshold of 700, the collector scans all that is imported again and again, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="tapproof")
    except TapproofError as error:
        from tapproof.terminal import as_plain_text

        print(as_plain_text(f"Error: {error}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 3)
    except SystemExit as ending:
        sys.exit(3 if ending.code == 130 else ending.code)
    except Exception:  # noqa: BLE001  Python's own exit code would be 1, which says that the app failed.
        traceback.print_exc()
        sys.exit(3)
