# What everything.yaml includes.
axes:
  step: [3, 5]
slots:
  steps:
    sources: steps.cuh
    open: true
    functions:
      - {function: first, signature: int(int), impl: add<$step>}
      - {function: second, signature: int(int), impl: multiply<$step>}
    cases:
      - when: {step: 5}
        functions: [{impl: multiply<5>}, {function: second, impl: add<5>}]
