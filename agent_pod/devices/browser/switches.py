"""How Chromium is started."""

SCALE = 1.5  # Screenshots have this many pixels to a CSS pixel, whatever density the page is told it has.

_FEATURES_OFF = (
    # Each new context would spend most of a second of CPU on an address bar that nobody sees.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI"),
    # Nor is a process started in reserve for each context, to be thrown away with it.
    "SpareRendererForSitePerProcess",
    # These call home:
    *("OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch", "MediaRouter"),
    "LensOverlay",
    # These would open an address other than the one given, or show the page before this one:
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding"),
    # During a scroll this ends a frame before the page has painted. The next frame on demand then never ends.
    "WaitForLateScrollEvents",
    # And these break automation:
    *("AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"),
    *("ThirdPartyStoragePartitioning", "TcpPortRandomizationWin", "msForceBrowserSignIn"),
    "SuppressFullscreenFromUnfocusedView",
)
DISABLED_FEATURES = f"--disable-features={','.join(_FEATURES_OFF)}"
_FEATURES_ON = ("CDPScreenshotNewSurface", "SkipListAccountsWithoutGaiaCookies")

SWITCHES = (
    DISABLED_FEATURES,
    f"--enable-features={','.join(_FEATURES_ON)}",
    *("--headless", "--no-startup-window", "--hide-scrollbars", "--mute-audio"),
    # The sandbox cannot start as root, in most containers, or under Ubuntu's AppArmor rules.
    *("--no-sandbox", "--disable-dev-shm-usage"),
    # A page looks and behaves the same on every machine, and has WebGL with no graphics card.
    *("--disable-field-trial-config", "--force-color-profile=srgb", "--enable-unsafe-swiftshader"),
    f"--force-device-scale-factor={SCALE}",
    # Nothing is fetched, installed or asked that a test did not ask for.
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps"),
    *("--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-breakpad"),
    *("--no-first-run", "--no-default-browser-check", "--no-service-autorun", "--metrics-recording-only"),
    *("--password-store=basic", "--use-mock-keychain", "--disable-search-engine-choice-screen"),
    *("--disable-hang-monitor", "--disable-prompt-on-repost", "--disable-popup-blocking"),
    *("--disable-updater-scheduler", "--disable-edgeupdater", "--edge-skip-compat-layer-relaunch"),
    *("--optimization-guide-performance-class=8", "--disable-stack-profiler"),
    # No window is in front, and yet no page may be slowed down or have its input dropped.
    *("--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows"),
    *("--disable-renderer-backgrounding", "--disable-ipc-flooding-protection", "--allow-pre-commit-input"),
    # A page that is gone back to is loaded again, so that its requests and scripts are seen.
    "--disable-back-forward-cache",
)
# With these the headless shell draws a frame only when it is asked to, and then draws all of it.
FRAMES_ON_DEMAND = (
    *("--enable-begin-frame-control", "--run-all-compositor-stages-before-draw"),
    # Otherwise a frame in which a transition on the compositor's thread draws nothing new is never finished.
    "--disable-threaded-animation",
    # Nor may a frame go out with a picture still undecoded, or be blanked because its page is slow to draw.
    *("--disable-checker-imaging", "--disable-new-content-rendering-timeout"),
)
