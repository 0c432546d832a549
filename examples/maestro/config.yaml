flows:
  - "*"
executionOrder:
  flowsOrder:
    - Search
    - Change the basket
