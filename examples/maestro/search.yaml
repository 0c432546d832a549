url: ${SHOP_URL}
name: Search
tags: [smoke]
onFlowStart:
  - runFlow: subflows/sign-in.yaml
---
- tapOn: Search
- inputText: mugs
- eraseText: 1
- assertVisible: \d products
- assertNotVisible: Red scarf
- eraseText
- hideKeyboard
- tapOn: In stock only
- assertVisible:
    id: in-stock
    checked: true
- scrollUntilVisible:
    element: Dotted notebook
    centerElement: true
- tapOn: Dotted notebook
- assertVisible: 192 pages.*
