"""Argument types that several tools share, with the descriptions that a calling agent reads."""

from typing import Annotated

from pydantic import Field

from protocol import device

SessionId = Annotated[str, Field(description="From open_session.", max_length=200)]
OnSession = Annotated[
    str | None,
    Field(description="From open_session, to run on that session's device. Not for `tapproof mcp`.", max_length=200),
]
Url = Annotated[str | None, Field(description="The web page to test.")]
App = Annotated[str | None, Field(description="An installed app's package or bundle id.")]
Apk = Annotated[
    str | None,
    Field(description="An APK to install: its path in the project's folder, or the SHA-256 of one that was uploaded."),
]
Platform = Annotated[device.Platform | None, Field(description="Inferred if absent.")]
Device = Annotated[str | None, Field(description="An adb serial, WebDriverAgent's URL, or a gateway's device.")]
Profile = Annotated[str | None, Field(description="The browser's phone, such as Pixel 7, or WxH.")]
Env = Annotated[dict[str, str] | None, Field(description="Values for ${NAME} in steps.")]
SecretValues = Annotated[
    dict[str, str] | list[str] | None,
    Field(
        description="Like env, but never shown or saved. Use it for every password. Give names and values or, to "
        "`tapproof mcp`, a list of names whose values are in its environment or .env."
    ),
]
WithImage = Annotated[bool, Field(description="Add a screenshot to the answer.")]
Timeout = Annotated[float | None, Field(description="Seconds that a step waits. Default: 5.", gt=0, le=3600)]
Reset = Annotated[device.Reset | None, Field(description="none keeps the app's data. Default: data, which clears it.")]
