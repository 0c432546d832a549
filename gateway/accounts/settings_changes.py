"""Checks a change of settings, and works out the workspace that it leads to."""

import re
from urllib.parse import urlsplit

import httpx

from fleet.pool import parse_pool
from gateway.accounts.settings_shapes import ModelChange, SettingsChange, WebhookChange
from gateway.api.refusals import at_field, blaming
from gateway.farm import Farm
from gateway.outbox.signing import signing_key
from gateway.workspace import Model, Workspace
from protocol.errors import BadInput
from protocol.policy import Policy
from skills.settings import PRESETS

_FIELDS = {"VLM_PROVIDER": "provider", "VLM_URL": "url", "VLM_MODEL": "name", "VLM_API_KEY": "api_key"}


def model_in_force(farm: Farm, workspace: Workspace) -> Model | None:
    environ = workspace.model_environ(farm.settings.environ)
    model = Model(**{field: environ.get(name, "").strip() for name, field in _FIELDS.items()})
    return model if model.url or model.provider else None


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _destination(model: Model) -> tuple[str, str]:
    return model.provider.lower(), model.url.rstrip("/")


def with_model(farm: Farm, workspace: Workspace, change: ModelChange | None) -> Workspace:
    if change is None:
        return workspace.model_copy(update={"model": None})
    before = model_in_force(farm, workspace) or Model()
    model = before.model_copy(update=change.model_dump(exclude_none=True))
    if model == before:  # A form sent back as it was shown must not take the environment's place.
        return workspace
    preset = PRESETS.get(model.provider.lower())
    if preset and preset.needs_key and change.url is None and model.provider.lower() != before.provider.lower():
        model = model.model_copy(update={"url": ""})  # Its key is not for the last endpoint's address.
    if change.api_key is None and (workspace.model is None or _destination(model) != _destination(before)):
        model = model.model_copy(update={"api_key": ""})
    if not (model.url or model.provider):
        raise BadInput("model needs a provider or a url.", "To go back to the environment's model, send null.")
    changed = workspace.model_copy(update={"model": model})
    try:
        farm.models(changed)
    except BadInput as error:  # It speaks of variables.
        told = str(error).replace("; no other variable is read for it", "")
        for name, field in _FIELDS.items():
            told = told.replace(name, f"model.{field}")
        named = re.search(r"model\.[a-z_]+", "model.api_key" if "needs a key" in told else told)
        raise blaming(named[0] if named else "model", BadInput(told)) from None
    return changed


def with_webhook(workspace: Workspace, change: WebhookChange | None) -> Workspace:
    if change is None:
        change = WebhookChange(url="")
    url = workspace.webhook_url if change.url is None else change.url
    if url != workspace.webhook_url and workspace.webhook_url and url == origin_of(workspace.webhook_url):
        raise BadInput("webhook.url is the present one without its path.", "Leave it out, or end it with a slash.")
    if change.secret:
        with at_field("webhook.secret"):
            signing_key(change.secret)
        if not url:
            raise BadInput("webhook.secret needs a webhook.url.")
    secret = workspace.webhook_secret if change.secret is None else change.secret
    return workspace.model_copy(update={"webhook_url": url, "webhook_secret": secret if url else ""})


def applied(farm: Farm, workspace: Workspace, change: SettingsChange) -> Workspace:
    given = change.model_dump(exclude_unset=True, exclude={"model", "webhook"})
    if change.warm_pool == "":
        given["warm_pool"] = None
    elif change.warm_pool and change.warm_pool != (workspace.warm_pool or farm.settings.warm_pool):
        with at_field("warm_pool"):
            parse_pool(change.warm_pool, farm.provisioner.kinds() if farm.provisioner else ())
    if "model" in change.model_fields_set:
        with at_field("model"):
            workspace = with_model(farm, workspace, change.model)
    if "webhook" in change.model_fields_set:
        with at_field("webhook.url"):
            workspace = with_webhook(workspace, change.webhook)
    return Workspace(**{name: value for name, value in (dict(workspace) | given).items() if value is not None})


async def _check_url(policy: Policy, field: str, url: str) -> None:
    """No message quotes it: its path may be a secret."""
    try:
        usable = httpx.URL(url).scheme in ("http", "https") and urlsplit(url).hostname and len(url.split()) == 1
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise blaming(field, BadInput(f"{field} is not an http or https address."))
    with at_field(field):
        await policy.check(url)


async def check_addresses(farm: Farm, change: SettingsChange) -> None:
    """It looks names up, so it comes before the transaction."""
    if change.model and change.model.url:  # ALLOWED_TARGETS is about what is tested, and a model is not.
        await _check_url(Policy(), "model.url", change.model.url)
    if change.webhook and change.webhook.url:
        await _check_url(farm.policy, "webhook.url", change.webhook.url)
