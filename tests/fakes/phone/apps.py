"""What an app is to the virtual phone: a manifest and a web page."""

from dataclasses import dataclass
from pathlib import Path

PAGES = Path(__file__).parent / "pages"
BROWSER = "com.android.chrome"


@dataclass(frozen=True)
class Activity:
    name: str
    launcher: bool = True
    leanback: bool = False
    links: tuple[str, ...] = ()  # Beginnings of the URIs that it opens.
    url: str | None = None  # Its own page, if not the app's.
    html: str | None = None
    actions: tuple[str, ...] = ()
    exported: bool = True


@dataclass(frozen=True)
class App:
    package: str
    url: str | None = None
    html: str | None = None
    label: str = ""
    activities: tuple[Activity, ...] = (Activity(".MainActivity"),)
    permissions: tuple[str, ...] = ()
    asks: tuple[str, ...] = ()
    version_code: int = 1
    version_name: str = "1.0"
    min_sdk: int = 24
    target_sdk: int = 34
    test_only: bool = False
    abis: tuple[str, ...] = ()
    needs_splits: bool = False
    signer: str | None = "debug"  # None leaves the APK unsigned.
    web_view: str | None = None  # "debuggable" or "release", if its page is shown as a WebView.

    @property
    def name(self):
        return self.label or self.package.rpartition(".")[2].title()

    @property
    def declared(self):
        return tuple(dict.fromkeys((*self.permissions, *self.asks)))

    @property
    def entry(self):
        own = [each for each in self.activities if each is not LEAK_CANARY]
        return next((each for each in own if each.launcher or each.leanback), own[0])

    def class_of(self, activity):
        return self.package + activity.name if activity.name.startswith(".") else activity.name

    def short_component(self, activity):
        name = self.class_of(activity)
        return f"{self.package}/{name.removeprefix(self.package) if name.startswith(self.package + '.') else name}"


LEAK_CANARY = Activity("leakcanary.internal.activity.LeakLauncherActivity", html="<h1>Leaks</h1><p>0 Distinct Leaks")


def shop_app(url, **changes):
    return App(
        "dev.tapproof.shop", url, **{"label": "Shop", "permissions": ("android.permission.INTERNET",), **changes}
    )


def launcher_app(tv):
    if tv:
        return App("com.google.android.tvlauncher", activities=(Activity(".MainActivity", launcher=False),))
    return App("com.google.android.apps.nexuslauncher", activities=(Activity(".NexusLauncherActivity", False),))


def built_in_apps(tv, release, model):
    page = (PAGES / "settings.html").read_text().replace("{release}", release).replace("{model}", model)
    settings = Activity(".Settings", leanback=tv, actions=("android.settings.SETTINGS",))
    yield App("com.android.settings", html=page, activities=(settings,), version_name=release)
    yield App("com.android.systemui", label="System UI", activities=(), version_name=release)
    if tv:
        browse = Activity(".BrowseActivity", launcher=False, leanback=True)
        yield App("dev.tapproof.tv", html=(PAGES / "tv.html").read_text(), label="Films", activities=(browse,))
    else:
        main = Activity("com.google.android.apps.chrome.Main", links=("http://", "https://", "about:"))
        yield App(BROWSER, "about:blank", activities=(main,), version_name="131.0.6778.200")
