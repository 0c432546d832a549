"""Validates a change of settings, and applies it to the workspace."""

import re
from urllib.parse import urlsplit

import httpx

from endpoints.target_policy import TargetPolicy
from fleet.pool.warm_pool import parse_warm_pool
from gateway.api.settings_schemas import ModelChange, SettingsChange, WebhookChange
from gateway.context import GatewayContext, check_target_list
from gateway.webhooks.signing import new_secret, signing_key
from gateway.workspace import WorkspaceModel, WorkspaceSettings
from protocol.errors import BadInput, at_field
from skills.llm.settings import PRESETS

_FIELDS = {"VLM_PROVIDER": "provider", "VLM_URL": "url", "VLM_MODEL": "name", "VLM_API_KEY": "api_key"}


def effective_model(ctx: GatewayContext, workspace: WorkspaceSettings) -> WorkspaceModel | None:
    environ = workspace.model_environ(ctx.settings.environ)
    model = WorkspaceModel(**{field: environ.get(name, "").strip() for name, field in _FIELDS.items()})
    return model if model.url or model.provider else None


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _destination(model: WorkspaceModel) -> tuple[str, str]:
    return model.provider.lower(), model.url.rstrip("/")


def with_model(ctx: GatewayContext, workspace: WorkspaceSettings, change: ModelChange | None) -> WorkspaceSettings:
    if change is None:
        return workspace.model_copy(update={"model": None})
    before = effective_model(ctx, workspace) or WorkspaceModel()
    model = before.model_copy(update=change.model_dump(exclude_none=True))
    if model == before:  # A form sent back as it was shown must not take the environment's place.
        return workspace
    preset = PRESETS.get(model.provider.lower())
    if preset and preset.needs_key and change.url is None and model.provider.lower() != before.provider.lower():
        model = model.model_copy(update={"url": ""})  # Its key is not for the last endpoint's address.
    if change.api_key is None and (workspace.model is None or _destination(model) != _destination(before)):
        model = model.model_copy(update={"api_key": ""})
    if not (model.url or model.provider):
        raise BadInput("A model needs a provider or a URL.", "To have none here, remove the model.", field="model.url")
    changed = workspace.model_copy(update={"model": model})
    try:
        ctx.models(changed)
    except BadInput as error:  # It speaks of variables.
        message = str(error).replace("; no other variable is read for it", "")
        for name, field in _FIELDS.items():
            message = message.replace(name, f"model.{field}")
        named = re.search(r"model\.[a-z_]+", "model.api_key" if "needs a key" in message else message)
        raise BadInput(message, field=named[0] if named else "model") from None
    return changed


def with_webhook(workspace: WorkspaceSettings, change: WebhookChange | None) -> WorkspaceSettings:
    if change is None:
        change = WebhookChange(url="")
    url = workspace.webhook_url if change.url is None else change.url
    if url != workspace.webhook_url and workspace.webhook_url and url == origin_of(workspace.webhook_url):
        raise BadInput("webhook.url is the present one without its path.", "Leave it out, or end it with a slash.")
    if change.secret:
        with at_field("webhook.secret"):
            signing_key(change.secret)
        if not url:
            raise BadInput("A signing secret needs a webhook URL.")
    secret = workspace.webhook_secret if change.secret is None else change.secret
    return workspace.model_copy(update={"webhook_url": url, "webhook_secret": (secret or new_secret()) if url else ""})


def apply_change(ctx: GatewayContext, workspace: WorkspaceSettings, change: SettingsChange) -> WorkspaceSettings:
    given = change.model_dump(exclude_unset=True, exclude={"model", "webhook"})
    if change.warm_pool == "":
        given["warm_pool"] = None
    elif change.warm_pool and change.warm_pool != (workspace.warm_pool or ctx.settings.warm_pool):
        with at_field("warm_pool"):
            parse_warm_pool(change.warm_pool, ctx.provisioner.kinds() if ctx.provisioner else ())
    if change.member_targets:
        with at_field("member_targets"):
            check_target_list("member_targets", change.member_targets)
    if "model" in change.model_fields_set:
        with at_field("model"):
            workspace = with_model(ctx, workspace, change.model)
    if "webhook" in change.model_fields_set:
        with at_field("webhook.url"):
            workspace = with_webhook(workspace, change.webhook)
    return WorkspaceSettings(**{name: value for name, value in (dict(workspace) | given).items() if value is not None})


async def _check_url(policy: TargetPolicy, field: str, url: str) -> None:
    """Refuse an unusable URL without quoting it, since its path may be a secret."""
    try:
        usable = httpx.URL(url).scheme in ("http", "https") and urlsplit(url).hostname and len(url.split()) == 1
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise BadInput(f"{field} is not an http or https address.", field=field)
    with at_field(field):
        await policy.check(url)


async def check_addresses(ctx: GatewayContext, change: SettingsChange) -> None:
    """Validate the URLs in a change. Call it outside a transaction, since it resolves host names."""
    if change.model and change.model.url:  # ALLOWED_TARGETS is about what is tested, and a model is not.
        await _check_url(TargetPolicy(), "model.url", change.model.url)
    if change.webhook and change.webhook.url:
        await _check_url(ctx.policy, "webhook.url", change.webhook.url)
