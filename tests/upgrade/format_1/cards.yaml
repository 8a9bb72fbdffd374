- id: atlas
  title: Atlas
  status: Promising
  risk: Low
  topics: [Safety]
  summary: A suite of five scenarios. It keeps each metric apart.
  url: https://example.org/atlas
  subtitle: The atlas suite
  maintainer: An example lab
  last_verified: 2026-05-20
  does_not_measure: [Risk in a real deployment.]
  known_gaps: [Few runs.]
  sources: [{title: The paper, url: "https://example.org/paper", checked: 2026-05-21}]
  evidence:
    - {subject: Model A, scenario: Bias, metric: accuracy, score: 91.5, unit: "%", source: Board, date: 2026-05-28}
    - {subject: Model B, scenario: Bias, metric: accuracy, score: 88, unit: "%", source: Lab, trust: verified}
- id: beacon
  title: Béacon
  status: Promising
  topics: [Tools]
  summary: A runner for suites.
  caveats: [It is slow on large suites.]
  atomic_facts: [{statement: It runs offline., confidence: high}]
- {id: docs/compass, title: Compass, status: Promising, topics: [Safety, Tools], caveats: ["Mind: it is new."]}
- {id: dial, title: Dial, status: Promising, topics: [Tools]}
- {id: ember, title: Ember, status: Promising, topics: [Tools]}
- {id: fable, title: Fable, status: Promising, topics: [Methods]}
- {id: gauge, title: Gauge, status: Promising, topics: [Methods]}
- {id: harbour, title: Harbour, status: Promising, topics: [Methods]}
- {id: unannounced, title: Unannounced Thing, status: draft, topics: [Safety]}
