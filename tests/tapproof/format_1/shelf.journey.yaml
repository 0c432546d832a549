url: ${URL}
secrets: [PASSWORD]
steps:
  - Log in as ${WHO}
  - Put the cheapest mug in the basket
  - assert: the "Enamel mug" costs under 10
  - Move the parcel on
  - repeat: 2
    steps:
      - Move the parcel on
  - assert: it shows "Done"
