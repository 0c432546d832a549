url: ${SHOP_URL}
name: Checkout
tags: [smoke]
---
- runFlow: subflows/sign-in.yaml
- tapOn:
    text: Add
    below: Blue mug
    index: 0
- tapOn: Basket
- tapOn: Checkout
- tapOn: Full name
- inputRandomPersonName
- tapOn: Address
- inputText: 12 Analytical Row
- hideKeyboard
- tapOn: Country
- tapOn: Canada
- tapOn: Card number
- inputRandomNumber:
    length: 16
- hideKeyboard
- scrollUntilVisible:
    element:
      id: place-order
- tapOn: I accept the terms
- tapOn: Place order
- extendedWaitUntil:
    visible: Thank you for your order
    timeout: 10000
- copyTextFrom:
    id: order-number
- takeScreenshot: confirmation
- tapOn: View orders
- assertVisible: Your orders
- assertVisible: ${maestro.copiedText}
