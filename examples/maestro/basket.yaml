url: ${SHOP_URL}
name: Change the basket
env:
  SCARVES: 2
---
- runFlow: subflows/sign-in.yaml
- repeat:
    times: ${SCARVES}
    commands:
      - tapOn:
          text: Add
          childOf:
            containsChild:
              containsChild: Red scarf
- assertVisible: Added to basket
- tapOn:
    text: Add
    index: 0
    label: Add the first product
- tapOn:
    id: basket
- assertVisible: "Quantity: ${SCARVES}"
- assertVisible: "Total: $60.00"
- repeat:
    while:
      notVisible: Your basket is empty
    commands:
      - tapOn: Remove
      - tapOn: Yes, remove
- assertNotVisible: Checkout
