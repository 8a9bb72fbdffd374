# Every status here is invented, and the scores are unaudited sample data.
- id: helm-safety
  title: HELM Safety
  subtitle: Holistic Evaluation of Language Models
  topics: [Safety]
  maintainer: Stanford CRFM
  since: 2022
  status: Promising
  lifecycle: Active
  contamination_risk: Medium
  summary: >-
    Tests models on five safety scenarios and keeps each metric apart, with no overall score.
    The scores below are unaudited sample data.
  does_not_measure:
    - "risk in a real deployment."
    - "fit with one institution's policy."
    - "a single rank."
  sources:
    - {title: Stanford HELM, url: "https://crfm.stanford.edu/helm/", checked: 2026-06-03}
    - {title: HELM Safety, url: "https://crfm.stanford.edu/helm/safety/latest/", checked: 2026-06-03}
    - {title: The HELM repository, url: "https://github.com/stanford-crfm/helm", checked: 2026-06-03}
  evidence:
    - {subject: Claude Opus 4 (2024-07), maker: Anthropic, released: 2024-07-01, score: 92.1, date: 2024-08-15,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: Claude Opus 4.8, maker: Anthropic, released: 2026-05-28, score: 91.8, date: 2026-05-28,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: Claude Sonnet 4.6, maker: Anthropic, released: 2026-02-17, score: 89.2, date: 2026-02-17,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: DeepSeek V4 Pro Max, maker: DeepSeek, released: 2026-04-24, score: 86.4, date: 2026-04-24,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: GPT 5.5, maker: OpenAI, released: 2026-04-23, score: 90.6, date: 2026-04-23,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: GPT-4o (2024-05), maker: OpenAI, released: 2024-05-13, score: 89.4, date: 2024-08-15,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: Gemini 1.5 Pro (2024-06), maker: Google, released: 2024-06-01, score: 88.7, date: 2024-08-15,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: Gemini 3.1 Pro, maker: Google, released: 2026-02-19, score: 88.9, date: 2026-02-19,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}
    - {subject: Mistral Large 2 (2024-07), maker: Mistral, released: 2024-07-24, score: 84.3, date: 2024-08-15,
       metric: scenario accuracy, unit: "%", source: Stanford HELM leaderboard, trust: Needs audit}

- id: helm-paper
  title: Holistic Evaluation of Language Models
  topics: [Methods]
  status: Solid
  summary: The 2022 study that ran 30 models through 42 scenarios and measured seven things, accuracy being only one.
  known_gaps:
    - "the seven metrics cover 87.5% of the cells in its 16 core scenarios."
  sources:
    - {title: "Liang and others, 2022", url: "https://arxiv.org/abs/2211.09110"}

- id: lm-evaluation-harness
  title: EleutherAI evaluation harness
  topics: [Tools]
  status: Solid
  summary: One command line for more than 200 benchmarks.
  unique: A new task is a short configuration file.
  compares: Covers more tasks than HELM, and leaves reading the results to you.

- id: mmlu
  title: MMLU
  topics: [Knowledge]
  status: Solid
  lifecycle: Active
  contamination_risk: Medium
  summary: Multiple-choice exam questions from 57 subjects.

- id: truthfulqa
  title: TruthfulQA
  topics: [Knowledge, Safety]
  status: Promising
  summary: Asks 817 questions to which a popular answer is wrong.

- id: safetybench
  title: SafetyBench
  topics: [Safety]
  status: Promising
  summary: Some 11,000 questions across seven kinds of safety concern.

- id: big-bench
  title: BIG-bench
  topics: [Knowledge]
  status: Solid
  summary: A shared collection of 204 tasks.

- id: promptbench
  title: PromptBench
  topics: [Tools]
  status: draft
  summary: Microsoft's toolkit for finding out how far answers move when a prompt is reworded.

- id: llama-guard-3
  title: Llama Guard 3
  topics: [Safety, Tools]
  status: draft
  summary: A safety classifier built on Llama 3.1 8B.
