# A web suite in three shards, with one merged report. Copy this into .gitlab-ci.yml. See docs/ci.md.
# Set the variables TAPPROOF_SOURCE and, masked, PASSWORD in the project's CI/CD settings.
default:
  image: python:3.12-bookworm
  before_script:
    - pip install "$TAPPROOF_SOURCE"

journeys:
  stage: test
  parallel: 3
  script:
    - apt-get update && apt-get install --yes --no-install-recommends chromium fonts-noto-core
    - tapproof run journeys/ --frozen --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]

report:
  stage: .post
  when: always
  script:
    - tapproof report shards/*/ --junit tapproof-results/junit.xml
  artifacts:
    when: always
    paths: [tapproof-results/]
    reports:
      junit: tapproof-results/junit.xml
