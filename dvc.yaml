# Written by scripts/write_pipeline.py from src/formability/pipeline/dvc_file.py.
stages:
  check:
    desc: Validate params.yaml, and stamp the package's source
    cmd: formability-stage check edge panel
    outs:
    - work/version.txt:
        persist: true
        cache: false
    always_changed: true
  code:
    desc: Hash the modules that each stage imports
    cmd: python -m scripts.stamp_code
    deps:
    - work/version.txt
    - scripts/stamp_code.py
    outs:
    - work/code:
        cache: false
  edge_ingest:
    desc: Read the lab table into the model's units
    cmd: formability-stage ingest edge
    deps:
    - work/code/ingest_edge.txt
    - ${edge.data}
    params:
    - edge.encoding
    - edge.sheet
    - edge.decimal
    - edge.header_row
    - edge.data
    - edge.target
    - edge.features
    - edge.categories
    - edge.independent_inputs
    - edge.group
    - edge.id
    - edge.columns
    - edge.units
    - edge.aliases
    - edge.conversions
    outs:
    - work/edge/samples.parquet:
        persist: true
    - work/edge/metadata.json:
        persist: true
  edge_split:
    desc: Draw the outer splits
    cmd: formability-stage split edge
    deps:
    - work/code/split_edge.txt
    - work/edge/samples.parquet
    - work/edge/metadata.json
    params:
    - edge.split.outer
    - edge.split.test_share
    - edge.split.seed
    - edge.split.base_rows
    outs:
    - work/edge/splits.json:
        persist: true
  edge_tune:
    foreach: ${edge.families}
    do:
      desc: Search a family's space
      cmd: formability-stage tune edge ${key}
      deps:
      - work/code/tune_edge_${key}.txt
      - work/edge/samples.parquet
      - work/edge/metadata.json
      - work/edge/splits.json
      params:
      - edge.tuning
      - edge.split
      - edge.search
      - edge.families.${key}
      outs:
      - work/edge/tuned/${key}.json
  edge_train:
    foreach: ${edge.families}
    do:
      desc: Fit a family on every split
      cmd: formability-stage train edge ${key}
      deps:
      - work/code/train_edge_${key}.txt
      - work/edge/samples.parquet
      - work/edge/metadata.json
      - work/edge/splits.json
      - work/edge/tuned/${key}.json
      params:
      - edge.split.seed
      outs:
      - work/edge/trained/${key}
  edge_challengers:
    desc: With edge.challengers, add more families, their average and the learning curve
    cmd: formability-stage challengers edge
    deps:
    - work/code/challengers_edge.txt
    - work/edge/samples.parquet
    - work/edge/metadata.json
    - work/edge/splits.json
    - work/edge/trained
    params:
    - edge.challengers
    - edge.tuning
    - edge.split
    - edge.search
    - edge.families
    - edge.candidates
    outs:
    - work/edge/challengers
  edge_evaluate:
    desc: Compare the families, and select the best
    cmd: formability-stage evaluate edge
    deps:
    - work/code/evaluate_edge.txt
    - work/edge/samples.parquet
    - work/edge/metadata.json
    - work/edge/splits.json
    - work/edge/trained
    - work/edge/challengers
    params:
    - edge.families
    - edge.candidates
    - edge.test
    - edge.tuning
    outs:
    - work/edge/evaluation.json
    - work/edge/best.npz
    - reports/edge/predictions.csv
    - reports/edge/plots/parity.csv
    - reports/edge/metrics.json:
        persist: true
        cache: false
    metrics:
    - reports/edge/summary.json:
        persist: true
        cache: false
  edge_figures:
    desc: Draw the figures
    cmd: formability-stage figures edge
    deps:
    - work/code/figures_edge.txt
    - work/edge/samples.parquet
    - work/edge/metadata.json
    - work/edge/splits.json
    - work/edge/trained
    - work/edge/challengers
    - work/edge/evaluation.json
    - work/edge/best.npz
    - reports/edge/predictions.csv
    outs:
    - reports/edge/figures
  panel_sample:
    desc: Draw designs uniformly from the design space
    cmd: formability-stage sample panel
    deps:
    - work/code/sample_panel.txt
    params:
    - panel.sample
    - panel.thickness_mm
    - panel.steel
    - panel.friction
    - panel.coils
    - panel.holder_gap_mm
    - panel.features
    outs:
    - work/panel/designs.csv:
        persist: true
  panel_simulate:
    desc: Simulate every feature of every design
    cmd: formability-stage simulate panel
    deps:
    - work/code/simulate_panel.txt
    - work/panel/designs.csv
    params:
    - panel.thickness_mm
    - panel.steel
    - panel.friction
    - panel.coils
    - panel.holder_gap_mm
    - panel.features
    outs:
    - work/panel/strokes.npz:
        persist: true
  panel_ingest:
    desc: Label the designs by the forming limits
    cmd: formability-stage ingest panel
    deps:
    - work/code/ingest_panel.txt
    - work/panel/designs.csv
    - work/panel/strokes.npz
    params:
    - panel.thickness_mm
    - panel.steel
    - panel.friction
    - panel.coils
    - panel.holder_gap_mm
    - panel.features
    - panel.margin
    - panel.flc
    - panel.min_bend_ratio
    - panel.min_her_pct
    outs:
    - work/panel/samples.parquet:
        persist: true
    - work/panel/metadata.json:
        persist: true
  panel_split:
    desc: Draw the outer splits
    cmd: formability-stage split panel
    deps:
    - work/code/split_panel.txt
    - work/panel/samples.parquet
    - work/panel/metadata.json
    params:
    - panel.split.outer
    - panel.split.test_share
    - panel.split.seed
    - panel.split.base_rows
    outs:
    - work/panel/splits.json:
        persist: true
  panel_usage:
    desc: Fit each split's model of the usage, which the classifier reads
    cmd: formability-stage usage panel
    deps:
    - work/code/usage_panel.txt
    - work/panel/samples.parquet
    - work/panel/metadata.json
    - work/panel/splits.json
    params:
    - panel.split.seed
    outs:
    - work/panel/usage
  panel_tune:
    foreach: ${panel.families}
    do:
      desc: Search a family's space
      cmd: formability-stage tune panel ${key}
      deps:
      - work/code/tune_panel_${key}.txt
      - work/panel/samples.parquet
      - work/panel/metadata.json
      - work/panel/splits.json
      - work/panel/usage
      params:
      - panel.tuning
      - panel.split
      - panel.search
      - panel.families.${key}
      outs:
      - work/panel/tuned/${key}.json
  panel_train:
    foreach: ${panel.families}
    do:
      desc: Fit a family on every split
      cmd: formability-stage train panel ${key}
      deps:
      - work/code/train_panel_${key}.txt
      - work/panel/samples.parquet
      - work/panel/metadata.json
      - work/panel/splits.json
      - work/panel/usage
      - work/panel/tuned/${key}.json
      params:
      - panel.split.seed
      outs:
      - work/panel/trained/${key}
  panel_evaluate:
    desc: Compare the families, and select the best
    cmd: formability-stage evaluate panel
    deps:
    - work/code/evaluate_panel.txt
    - work/panel/samples.parquet
    - work/panel/metadata.json
    - work/panel/splits.json
    - work/panel/usage
    - work/panel/trained
    params:
    - panel.families
    - panel.candidates
    - panel.tuning
    outs:
    - work/panel/evaluation.json
    - work/panel/best.npz
    - reports/panel/predictions.csv
    - reports/panel/plots/confusion.csv
    - reports/panel/plots/roc.csv
    - reports/panel/metrics.json:
        persist: true
        cache: false
    metrics:
    - reports/panel/summary.json:
        persist: true
        cache: false
  panel_figures:
    desc: Draw the figures
    cmd: formability-stage figures panel
    deps:
    - work/code/figures_panel.txt
    - work/panel/samples.parquet
    - work/panel/metadata.json
    - work/panel/splits.json
    - work/panel/usage
    - work/panel/trained
    - work/panel/evaluation.json
    - work/panel/best.npz
    - reports/panel/predictions.csv
    outs:
    - reports/panel/figures
  gate:
    desc: Evaluate the promotion gates against the champion
    cmd: formability-stage gate edge panel
    deps:
    - work/edge/evaluation.json
    - work/edge/best.npz
    - work/panel/evaluation.json
    - work/panel/best.npz
    outs:
    - work/gated.json:
        cache: false
    always_changed: true
  publish:
    desc: Log the runs to MLflow, register the best model, and promote it if it passed
    cmd: formability-stage publish edge panel
    deps:
    - work/gated.json
    - reports/edge/figures
    - reports/panel/figures
    outs:
    - work/published.json:
        cache: false
    always_changed: true
  report:
    desc: Write the report, and copy the champions for DVC
    cmd: formability-stage report edge panel
    deps:
    - work/published.json
    always_changed: true
    outs:
    - work/edge/champion
    - work/panel/champion
plots:
- reports/edge/plots/parity.csv:
    title: 'Edge cracking: predicted against actual'
    template: scatter
    x: actual
    y: predicted
- reports/panel/plots/confusion.csv:
    title: 'Panel forming: confusion matrix'
    template: confusion
    x: predicted
    y: actual
- reports/panel/plots/roc.csv:
    title: 'Panel forming: ROC of each class against the rest'
    template: simple
    x: false_positive_rate
    y:
    - safe
    - marginal
    - cracked
    x_label: false positive rate
    y_label: true positive rate
- reports/edge/figures
- reports/panel/figures
artifacts:
  edge-fracture:
    path: work/edge/champion/model.npz
    type: model
    desc: The champion at the last `dvc repro`. Fracture strain of a cut edge, from tensile tests, with a 90% interval and a domain check.
  panel-formability:
    path: work/panel/champion/model.npz
    type: model
    desc: The champion at the last `dvc repro`. Whether a panel is safe, marginal or cracked, from its dimensions and its coil.
