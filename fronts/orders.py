"""What a gateway sends is whole already, so it is only read and held to the limits."""

from typing import TypeVar

from pydantic import ValidationError

from fronts.limits import check_limits, check_variables
from protocol.claim import Order
from protocol.data import Data
from protocol.errors import BadInput
from protocol.text import one_line

D = TypeVar("D", bound=Data)


def read_data(model: type[D], content: bytes) -> D:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:  # Its own text would quote the input, secrets and all.
        problem = error.errors()[0]
        where = one_line(".".join(map(str, problem["loc"])), 200) or "The request"
        raise BadInput(f"{where}: {problem['msg']}.") from None


def read_order(content: bytes) -> Order:
    order = read_data(Order, content)
    check_variables(order.spec.env, order.secrets)
    check_limits(order.spec)
    return order
