"""/api/auth: setting up, and signing in, up and out."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import delete

from gateway.accounts import browsers, people, throttle
from gateway.accounts.credentials import ACCOUNTS, Pass, cookie_pass, digest, new_token
from gateway.accounts.passwords import Passwords
from gateway.accounts.routing import router
from gateway.accounts.shapes import USER, AuthState, LinkPurpose, LinkToken, Login, Me, PasswordChange, Setup, Signup
from gateway.errors import Denied, Unauthorized
from gateway.farm import Farm
from gateway.store.columns import clock
from gateway.store.database import Tx
from gateway.store.tables.accounts import KeyRow, SignInRow, UserRow
from protocol.errors import BadInput

WRONG = "The email or the password is wrong."


def _me(held: Pass) -> Me:
    caller, id = held.caller, USER(held.caller.id) if held.email else None
    return Me(id=id, name=caller.name, email=held.email, role="admin" if caller.admin else "member", csrf=held.csrf)


async def _sign_in(farm: Farm, tx: Tx, request: Request, response: Response, user: UserRow) -> Me:
    if earlier := browsers.sign_in_token(farm, request):  # Its cookie is about to be overwritten.
        await tx.execute(delete(SignInRow).filter_by(digest=digest(farm, earlier)))
    token, stored = new_token(farm)
    tx.add(row := SignInRow(user_id=user.id, digest=stored, until=clock() + browsers.SIGN_IN_SECONDS))
    await tx.flush()
    browsers.remember(farm, request, response, token, user.email)
    return _me(cookie_pass(farm, row, user))


async def _unchanged(tx: Tx, checked: UserRow) -> UserRow:
    """The account may have been reset or removed while Argon2 worked."""
    if (user := await tx.get(UserRow, checked.id)) is None or user.password != checked.password:
        raise Unauthorized(WRONG)
    return user


def door_routes(farm: Farm, passwords: Passwords) -> APIRouter:
    routes = router("auth", 404, 409, 429)

    @routes.get("/state", summary="Whether set-up is needed, and sign-up open")
    async def auth_state() -> AuthState:
        async with farm.db.read() as tx:
            workspace, ready = await farm.workspace(tx), await people.has_admin(tx)
        return AuthState(workspace=workspace.name, setup_needed=not ready, signup_open=workspace.open_signup)

    @routes.post("/link", summary="What a one-time link is for, without using it")
    async def read_link(form: LinkToken) -> LinkPurpose:
        async with farm.db.read() as tx:
            if (user := await people.follow_link(farm, tx, form.token)) is None:
                return LinkPurpose(purpose="setup")
        return LinkPurpose(purpose="reset" if user.password else "invitation", email=user.email, name=user.name)

    @routes.post("/setup", summary="Use a one-time link: choose a password, and sign in")
    async def use_link(form: Setup, request: Request, response: Response) -> Me:
        await read_link(form)  # No hashing for a stranger.
        hashed = await passwords.hash(form.password)
        async with people.changing(farm) as tx:
            if (user := await people.follow_link(farm, tx, form.token)) is None:
                if form.email is None:
                    raise BadInput("The first admin needs an email.")
                user = await people.by_email(tx, form.email) or await people.add_user(tx, form.email, "", admin=True)
                user.admin = True
                # Anybody may have signed up with this email, and their keys would now be an admin's.
                await tx.execute(delete(KeyRow).filter_by(user_id=user.id))
            user.name = form.name or user.name
            await people.set_password(tx, user, hashed)
            return await _sign_in(farm, tx, request, response, user)

    @routes.post("/login", summary="Sign in")
    async def login(form: Login, request: Request, response: Response) -> Me:
        async with throttle.guessing(farm, throttle.login_limits(farm, request, form.email)):
            async with farm.db.read() as tx:
                user = await people.by_email(tx, form.email)
            if not await passwords.matches(form.password, user.password if user else None) or user is None:
                raise Unauthorized(WRONG)
        async with people.changing(farm) as tx:
            return await _sign_in(farm, tx, request, response, await _unchanged(tx, user))

    @routes.post("/signup", status_code=201, summary="Join as a member, if sign-up is open")
    async def signup(form: Signup, request: Request, response: Response) -> Me:
        if not (await auth_state()).signup_open:
            raise Denied("Sign-up is closed.", "Ask an admin for an invitation.")
        await throttle.spend(farm, {f"signup {throttle.address_of(request)}": throttle.FOR_ADDRESS})
        hashed = await passwords.hash(form.password)
        async with people.changing(farm) as tx:
            user = await people.add_user(tx, form.email, form.name, admin=False, password=hashed)
            return await _sign_in(farm, tx, request, response, user)

    return routes


def own_routes(farm: Farm, passwords: Passwords) -> APIRouter:
    routes = router("auth", 429)

    @routes.get("/me", summary="The caller, and the CSRF token")
    async def me(request: Request) -> Me:
        return _me(request.state["pass"])

    @routes.post("/logout", status_code=204, summary="End this sign-in")
    async def logout(request: Request, response: Response) -> None:
        async with farm.db.write() as tx:
            await tx.execute(delete(SignInRow).filter_by(id=request.state["pass"].sign_in_id))
            tx.wake(ACCOUNTS)
        browsers.forget(farm, request, response)

    @routes.post("/password", status_code=204, summary="Change your password, and end your other sign-ins")
    async def change_password(form: PasswordChange, request: Request, response: Response) -> None:
        held: Pass = request.state["pass"]
        async with farm.db.read() as tx:
            if (user := await tx.get(UserRow, held.caller.id)) is None:
                raise Denied("The environment's API_KEY has no account, and so no password.")
        async with throttle.guessing(farm, {f"password {user.id}": throttle.FOR_ACCOUNT}):
            if not await passwords.matches(form.current_password, user.password):
                raise Denied("The current password is wrong.")
        hashed = await passwords.hash(form.new_password)
        async with people.changing(farm) as tx:
            await people.set_password(tx, await _unchanged(tx, user), hashed, spared=held.sign_in_id)
            # A copy of this cookie ends too. The CSRF token stays, so open pages go on working.
            if held.sign_in_id and (row := await tx.get(SignInRow, held.sign_in_id, with_for_update=True)):
                token, row.digest = new_token(farm)
                browsers.remember(farm, request, response, token, user.email)

    return routes
