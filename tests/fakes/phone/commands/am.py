"""`am` and `monkey`."""

import time
from dataclasses import replace
from urllib.parse import unquote

from tests.fakes.phone import crashes
from tests.fakes.phone.apps import BROWSER
from tests.fakes.phone.commands.options import split_options, throw
from tests.fakes.phone.packages import CATEGORY, MAIN, Intent

EXTRAS = {"-e": str, "--es": str, "--ei": int, "--el": int, "--ef": float, "--ez": lambda text: text == "true"}
NEW_TASK = 0x10000000


def parse_intent(arguments):
    """The intent and the other options. Raises ValueError with Android's words."""
    intent, options, rest = Intent(), set(), list(arguments)
    try:
        while rest and rest[0].startswith("-"):
            match option := rest.pop(0):
                case "-a" | "-d" | "-p" | "-n":
                    setattr(
                        intent, {"-a": "action", "-d": "data", "-p": "package", "-n": "component"}[option], rest.pop(0)
                    )
                case "-c":
                    intent.categories.append(rest.pop(0))
                case "-f":
                    intent.flags = int(rest.pop(0), 0)
                case "--user" | "-t" | "--display":
                    rest.pop(0)
                case _ if option in EXTRAS:
                    name = rest.pop(0)
                    intent.extras[name] = EXTRAS[option](rest.pop(0))
                case _ if option in ("-W", "-S", "--brief", "--components") or option.startswith("--activity-"):
                    options.add(option)
                case _:
                    raise ValueError(f"Unknown option: {option}")
    except IndexError:
        raise ValueError(f'Argument expected after "{arguments[-1]}"') from None
    if rest and ":" in rest[0]:
        intent.data = rest[0]
    elif rest:
        setattr(intent, "component" if "/" in rest[0] else "package", rest[0])
        if not intent.action:
            intent.action, intent.categories = MAIN, intent.categories or [CATEGORY + "LAUNCHER"]
    if intent.component and "/" not in intent.component:
        raise ValueError(f"Bad component name: {intent.component}")
    if intent == Intent():
        raise ValueError("No intent supplied")
    return intent, options


async def am(shell, arguments, streams):
    android = shell.android
    verb, *rest = arguments or [""]
    package = rest[-1] if rest else ""
    try:
        match verb:
            case "start" | "start-activity":
                return await _start(android, *parse_intent(rest), streams)
            case "force-stop":
                if package.startswith("io.appium.uiautomator2.server"):
                    android.switch_fault("rival_client", False)
                android.log.write("system", "I", "ActivityManager", f"Force stopping {package} appid=10100 user=0")
                await android.activities.stop(package)
            case "kill":
                await android.activities.kill(package)
            case "crash":
                await crashes.crash(android, package, "java")
            case "broadcast":
                if package.endswith("CLOSE_SYSTEM_DIALOGS") and android.overlay and android.overlay[0] == "clipboard":
                    android.overlay = None
                if (intent := parse_intent(rest)[0]).action.endswith("MEDIA_SCANNER_SCAN_FILE"):
                    path = unquote(intent.data.removeprefix("file://"))
                    (android.gallery.add if path in android.files else android.gallery.discard)(path)
                streams.print(f"Broadcasting: {parse_intent(rest)[0]}", "Broadcast completed: result=0")
            case "get-current-user":
                streams.print(0)
            case _:
                return streams.fail(f"Unknown command: {verb}", 255)
    except ValueError as error:
        return throw(streams, verb, f"java.lang.IllegalArgumentException: {error}")
    return 0


async def _start(android, intent, options, streams):
    began, found = time.monotonic(), android.packages.resolve(intent)
    if "-S" in options and found:
        streams.print(f"Stopping: {found[0][0].package}")
        await android.activities.stop(found[0][0].package)
    streams.print(f"Starting: {intent}")
    failed = int(android.api >= 34)  # Older releases print the error and exit 0.
    tell = streams.print if "-W" in options else streams.fail  # Waiting moves errors and warnings to stdout.
    if not found and intent.component:
        package, _, name = intent.component.partition("/")
        full = f"{package}/{package * name.startswith('.')}{name}"
        tell(f"Error type 3\nError: Activity class {{{full}}} does not exist.")
        return failed
    if not found:
        unresolved = replace(intent, flags=intent.flags | NEW_TASK)
        tell(f"Error: Activity not started, unable to resolve {unresolved}")
        return failed
    app, activity = min(found, key=lambda each: each[0].package == BROWSER)  # An app's own link beats the browser.
    if not activity.exported:
        denial = f"Permission Denial: starting {intent} from null (pid=1, uid=2000) not exported from uid 10100"
        return throw(streams, "start", f"java.lang.SecurityException: {denial}")
    was_in_front = android.activities.front.app.package == app.package
    state = await android.activities.start(app, activity, intent)
    if "closes_itself" in android.faults:
        await android.activities.stop(app.package)
    if state == "HOT":
        delivered = "intent has been delivered to currently running top-most instance."
        reason = delivered if was_in_front else "its current task has been brought to the front"
        tell(f"Warning: Activity not started, {reason}")
    if "-W" in options:
        took, prompt = round(1000 * (time.monotonic() - began)), android.activities.prompt
        shown = prompt.title if prompt and "/" in prompt.title else app.short_component(activity)
        streams.print("Status: ok", *[f"LaunchState: {state}"] * (android.api >= 29), f"Activity: {shown}")
        streams.print(f"TotalTime: {took}", f"WaitTime: {took + 3}", "Complete")
    return 0


async def monkey(shell, arguments, streams):
    android, (options, _) = shell.android, split_options(arguments, ("-p", "-c", "--pct-syskeys"))
    streams.print(*(f"  bash arg: {each}" for each in arguments))
    categories = options.get("-c", [CATEGORY + "LAUNCHER"])[:1]
    found = android.packages.resolve(Intent(MAIN, categories=categories, package=options.get("-p", [None])[0]))
    if not found:
        streams.print("** No activities found to run, monkey aborted.")
        return 252
    await android.activities.start(*found[0])  # Any launcher activity will do for the monkey: here, the first.
    await android.put_setting("system", "accelerometer_rotation", "1")
    return streams.print(
        "Events injected: 1", "## Network stats: elapsed time=14ms (0ms mobile, 0ms wifi, 14ms not connected)"
    )
