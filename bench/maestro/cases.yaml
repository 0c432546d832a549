# Flows for site/index.html, model-written. Each begins with launchApp. Whether it must pass is read from Maestro's source.
files:
  fetch.js: |
    const reply = http.get(SITE + "/data.json");
    output.status = reply.status;
    output.data = json(reply.body);
  declare.js: |
    var local = "mine";
    output.seen = typeof WHO === "undefined" ? "nobody" : WHO;
  throw.js: throw new Error("no such user");
  greet.yaml: |
    url: ${SITE}
    env:
      WHO: ${WHO || "Default"}
    ---
    - tapOn: {id: name}
    - inputText: ${WHO}
    - tapOn: Greet

must_pass:
  type-and-read: [tapOn: {id: name}, inputText: Ada, tapOn: Greet, assertVisible: Hello Ada]
  regex-and-case: [assertVisible: "pan.*"]
  escaped-dollar: [assertVisible: 'Total: \$0']
  index: [tapOn: {text: Add, index: 1}, assertVisible: 'Total: .*3']
  index-from-script: [evalScript: "${output.i = 1}", tapOn: {text: Add, index: "${output.i}"}, assertVisible: 'Total: .*3']
  below: [assertVisible: {text: Pears, below: Apples}]
  states: [tapOn: {id: terms}, assertVisible: {id: terms, checked: true}, assertVisible: {id: pay, enabled: false}]
  css: [tapOn: {css: li.sale button}, assertVisible: 'Total: .*3']
  hidden-is-absent: [assertNotVisible: Hidden offer]
  late-text: [tapOn: Order, assertVisible: Delivered]
  scroll: [scrollUntilVisible: {element: The end}, assertVisible: The end]
  link-and-back: [tapOn: About, assertVisible: About the pantry, back, assertVisible: Apples]
  erase: [tapOn: {id: name}, inputText: Adam, eraseText: 1, tapOn: Greet, assertVisible: Hello Ada]
  copy-and-compare: [tapOn: Add, copyTextFrom: {id: count}, assertTrue: "${maestro.copiedText == '1'}"]
  expression-in-text: [tapOn: {id: name}, inputText: "${'ada'.toUpperCase()}", tapOn: Greet, assertVisible: Hello ADA]
  http-and-json: [runScript: fetch.js, assertTrue: "${output.status == 200 && output.data.user.name == 'Ada'}"]
  script-env: [runScript: {file: declare.js, env: {WHO: Bo}}, assertTrue: "${output.seen == 'Bo'}"]
  sub-flow-default: [runFlow: greet.yaml, assertVisible: Hello Default]
  sub-flow-env: [runFlow: {file: greet.yaml, env: {WHO: Bo}}, assertVisible: Hello Bo]
  while-script:
    - evalScript: ${output.n = 0}
    - repeat: {while: {"true": "${output.n < 3}"}, commands: [tapOn: Add, evalScript: "${output.n++}"]}
    - assertVisible: {id: count, text: "3"}
  times-from-script: [repeat: {times: "${1 + 1}", commands: [tapOn: Add]}, assertVisible: {id: count, text: "2"}]
  platform-branch:
    - runFlow: {when: {"true": "${maestro.platform == 'web'}"}, commands: [tapOn: Add]}
    - runFlow: {when: {platform: iOS}, commands: [tapOn: Add]}
    - assertVisible: {id: count, text: "1"}
  retry: [retry: {maxRetries: 1, commands: [tapOn: Add, extendedWaitUntil: {visible: 'Total: .*4', timeout: 1000}]}]
  optional: [assertTrue: {condition: "${false}", optional: true}, assertVisible: Pantry]
  faker: [assertTrue: "${faker.name().firstName().length > 0}"]
  dark-mode: [setDarkMode: enabled, assertDarkMode]
  same-picture: [takeScreenshot: {path: same, cropOn: {id: swatch}}, assertScreenshot: {path: same, cropOn: {id: swatch}}]

must_fail:
  missing-text: [assertVisible: Bananas]
  missing-target: [tapOn: Checkout]
  part-of-a-text: [extendedWaitUntil: {visible: Nobody, timeout: 1000}]
  present-text: [extendedWaitUntil: {notVisible: Apples, timeout: 1000}]
  hidden-text: [extendedWaitUntil: {visible: Hidden offer, timeout: 1000}]
  off-screen: [extendedWaitUntil: {visible: The end, timeout: 1000}]
  wrong-total: [tapOn: Add, extendedWaitUntil: {visible: 'Total: .*3', timeout: 1000}]
  index-past-the-end: [extendedWaitUntil: {visible: {text: Add, index: 2}, timeout: 1000}]
  wrong-side: [extendedWaitUntil: {visible: {text: Apples, below: Pears}, timeout: 1000}]
  unchecked: [extendedWaitUntil: {visible: {id: terms, checked: true}, timeout: 1000}]
  disabled: [extendedWaitUntil: {visible: {id: pay, enabled: true}, timeout: 1000}]
  id-with-other-text: [extendedWaitUntil: {visible: {id: total, text: Apples}, timeout: 1000}]
  missing-css: [extendedWaitUntil: {visible: {css: li.sold-out}, timeout: 1000}]
  present-css: [extendedWaitUntil: {notVisible: {css: li.sale}, timeout: 1000}]
  scroll-in-vain: [scrollUntilVisible: {element: Bananas, timeout: 2000}]
  false-comparison: [copyTextFrom: {id: count}, assertTrue: "${maestro.copiedText == '1'}"]
  zero-is-false: [assertTrue: "${1 - 1}"]
  text-false-is-false: [assertTrue: "${'false'}"]
  undefined-is-false: [assertTrue: "${output.missing}"]
  script-throws: [runScript: throw.js]
  optional-script-throws: [runScript: {file: throw.js, optional: true}]
  declaration-ends-with-script: [runScript: declare.js, assertTrue: "${typeof local == 'string'}"]
  env-ends-with-sub-flow: [runFlow: {file: greet.yaml, env: {WHO: Bo}}, assertTrue: "${typeof WHO == 'string'}"]
  wrong-answer: [runScript: fetch.js, assertTrue: "${output.data.prices.length == 3}"]
  branch-is-taken: [runFlow: {when: {visible: Apples}, commands: [assertTrue: "${false}"]}]
  retries-run-out: [retry: {maxRetries: 1, commands: [tapOn: Add, extendedWaitUntil: {visible: 'Total: .*6', timeout: 700}]}]
  light-mode: [setDarkMode: enabled, assertLightMode]
  changed-picture:
    - takeScreenshot: {path: changed, cropOn: {id: swatch}}
    - tapOn: Paint
    - assertScreenshot: {path: changed, cropOn: {id: swatch}}
