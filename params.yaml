format_version: 2

workspace_id: null  # Ends this workspace's model and experiment names on a shared MLflow server

compute:  # Where the work runs; no result depends on it
  workers: 0  # Local processes; 0 takes every core
  scheduler: null  # A Dask scheduler's address, to use a cluster instead

edge:  # Fracture strain from tensile tests
  encoding: utf-8  # Of CSV files, such as cp1252 or utf-16
  sheet: null  # Of XLSX files; null finds the sheet with the table
  decimal: null  # Decimal mark; null reads it off the numbers
  header_row: null  # Row of the column names; null finds it
  data: data/edge/demo.csv  # A CSV or XLSX file, or a folder of them
  target: fracture_strain  # Column to predict; fracture_strain also finds a hole-expansion ratio or two diameters
  features: [re_0, re_90, rm_0, rm_90, eps_rm_0, eps_rm_90, e50_0, e50_90]  # Input columns; null takes the known lab columns
  categories: []  # Inputs that are labels although they look like numbers
  independent_inputs: []  # Inputs that follow the target closely but are measured separately
  group: null  # Column whose rows are never split apart; null finds the heat; none turns that off
  id: null  # Column that names the coil; null finds it
  columns: {}  # Our name to your header, as in {rm_0: Zug längs}
  units: {}  # Units that the headers leave out, as in {rm_0: ksi}
  aliases: {}  # Other names of a grade or supplier, as in {St14: DC04}
  conversions: {}  # Your own rules between definitions, as in {A80: {to: A50, factor: 1.08}}
  tuning: nested  # nested: inside each outer split; once: on the first only; none: fixed settings
  split:
    outer: 15  # Splits on which every family is tested
    inner: 30  # Splits of the training rows on which trials are scored
    test_share: 0.3  # Share of the rows that a split holds out
    seed: 0  # Seeds the splits, the searches and the fits
    base_rows: null  # Searches use this many first rows, until there are 25% more; null: all rows
  search:
    trials: 30  # Per search; all settings where there are fewer
    prune_after: 3  # Inner splits that a trial gets before it may be pruned
    max_rows: 1000  # A search on more rows than this samples this many
  families:  # The model families and their search spaces
    mlp:
      layers: {low: 1, high: 3}
      nodes: {low: 3, high: 20}
      alpha: {low: 0.0001, high: 0.005, log: true}
      activation: [tanh, logistic, relu]
      solver: [lbfgs, adam]
    gp:
      kernel: [RBF, Matern32, Matern52]
      optimizer: [lbfgs, tnc]
      inputs: [raw]
    svr:
      kernel: [rbf, poly, exponential]  # The paper has rbf and poly
      C: {low: 0.001, high: 2.0}
      epsilon: {low: 0.001, high: 0.2}
      width: {low: 1.0, high: 4.0, log: true}  # Of the kernel; the paper keeps it at 1
      inputs: [raw, derived]  # The paper has raw only
    rf:
      n_estimators: {low: 100, high: 1000}
      criterion: [squared_error, absolute_error]
      min_samples_leaf: {low: 1, high: 3}
    poly: {}
    median: {}
  candidates: [gp, svr]  # The best of these is registered
  challengers: false  # Also try an ARD GP, XGBoost and an average; draw the learning curve
  test:  # The lab test that the limit holds for
    edge_condition: null  # How the holes were cut, such as punched or milled
    burr_side: null  # Such as die or punch
    hole_diameter_mm: null  # ISO 16630 has 10
    thickness_mm: null  # Of the tested sheet, as in {low: 0.9, high: 3}

screen:  # Coils against parts
  risk: 0.05  # Accepted chance that a coil's limit is below its bound
  default_repeat_sd: 0.06  # Scatter of one coil's results in true strain, if training had no repeats
  thickness_tolerance: 0.05  # Relative difference within which two thicknesses count as equal
  knock_down: {}  # Factors on the limit for untested edges, as in {laser: 0.8, thickness: 0.9}
  max_panel_simulations: 200  # Limit on the panel designs simulated by one call; further pairs do not run
  max_part_simulations: 20  # Limit on the part files simulated by one call; without a model, more is an error

panel:  # Safe, marginal or cracked panels
  thickness_mm: [0.5, 1.0]  # Blank thickness; every range is [lowest, highest]
  steel:  # The nominal sheet; by default a mild drawing steel
    youngs_modulus_mpa: 210000.0  # Young's modulus
    poissons_ratio: 0.3  # Poisson's ratio
    strength_coefficient_mpa: 530.0  # K in σ = K (ε0 + εp)^n
    prestrain: 0.01  # ε0 in that law
    hardening_exponent: 0.22  # n in that law
    r_value: 1.6  # Normal anisotropy (Hill 1948); 1 is isotropic
  friction: 0.1  # Coulomb friction on punch, die and holder
  coils:  # Ranges to sample; null fixes one. The defaults apply only if they contain steel
    n_value: [0.16, 0.24]  # The tensile test's n
    r_value: [1.1, 2.0]  # The mean r
    yield_mpa: [140.0, 260.0]  # Rp0.2
    friction: [0.05, 0.15]
  holder_gap_mm: 0.02  # Play between the sheet and the fixed holder
  features:  # What is stamped into the panel, by name
    screw:
      shape: boss  # boss (round) or pocket (rectangular)
      half_width_mm: [5.0, 7.0]  # From the centre to the punch's wall
      punch_radius_mm: [1.5, 4.0]  # The punch's nose radius
      die_radius_mm: [2.0, 3.0]  # The die's shoulder radius
      wall_gap_mm: [2.0, 3.0]  # From the punch's wall to the die's
      depth_mm: [3.5, 4.3]  # Punch travel from first touch
      corner_radius_mm: null  # A pocket's corner in plan view; null for a boss
      half_length_mm: null  # A pocket's other half width, along the rolling direction; null is square
      hole_radius_mm: null  # A boss's hole before forming; it needs panel.min_her_pct
      clamp_distance_mm: 10.0  # From the die's wall to where the sheet is held
    ac:
      shape: pocket  # boss (round) or pocket (rectangular)
      half_width_mm: [14.0, 20.0]  # From the centre to the punch's wall
      punch_radius_mm: [2.5, 3.5]  # The punch's nose radius
      die_radius_mm: [2.0, 3.0]  # The die's shoulder radius
      wall_gap_mm: [2.0, 3.0]  # From the punch's wall to the die's
      depth_mm: [4.2, 6.2]  # Punch travel from first touch
      corner_radius_mm: [8.0, 12.0]  # A pocket's corner in plan view; null for a boss
      half_length_mm: null  # A pocket's other half width, along the rolling direction; null is square
      hole_radius_mm: null  # A boss's hole before forming; it needs panel.min_her_pct
      clamp_distance_mm: 12.0  # From the die's wall to where the sheet is held
    av:
      shape: pocket  # boss (round) or pocket (rectangular)
      half_width_mm: [20.0, 30.0]  # From the centre to the punch's wall
      punch_radius_mm: [3.0, 4.0]  # The punch's nose radius
      die_radius_mm: [2.5, 3.5]  # The die's shoulder radius
      wall_gap_mm: [3.0, 4.0]  # From the punch's wall to the die's
      depth_mm: [5.4, 8.2]  # Punch travel from first touch
      corner_radius_mm: [12.0, 18.0]  # A pocket's corner in plan view; null for a boss
      half_length_mm: null  # A pocket's other half width, along the rolling direction; null is square
      hole_radius_mm: null  # A boss's hole before forming; it needs panel.min_her_pct
      clamp_distance_mm: 8.0  # From the die's wall to where the sheet is held
  margin: 0.05  # A usage within this much below 1 is marginal
  flc:  # The forming limit curve
    kind: keeler  # keeler, abspoel (needs a80_pct), points (joined up) or nakazima (their lower envelope)
    a80_pct: null  # For abspoel: total elongation A80, in %
    a80_min_pct: null  # For abspoel: the lowest A80 of all directions; null takes a80_pct
    points: []  # For points and nakazima: [minor, major] pairs of true strain
    max_thinning: 0.3  # Largest allowed loss of thickness, as a fraction of the blank's
  min_bend_ratio: 1.0  # The steel's least bend radius over thickness, R/t
  min_her_pct: null  # The steel's least hole-expansion ratio, for a boss with a hole
  tuning: nested  # nested: inside each outer split; once: on the first only; none: fixed settings
  split:
    outer: 5  # Splits on which every family is tested
    inner: 4  # Splits of the training rows on which trials are scored
    test_share: 0.3  # Share of the rows that a split holds out
    seed: 0  # Seeds the splits, the searches and the fits
    base_rows: null  # Searches use this many first rows, until there are 25% more; null: all rows
  search:
    trials: 20  # Per search; all settings where there are fewer
    prune_after: 1  # Inner splits that a trial gets before it may be pruned
    max_rows: 2000  # A search on more rows than this samples this many
  families:  # The model families and their search spaces
    xgb:
      n_estimators: {low: 30, high: 200, log: true}
      max_depth: {low: 2, high: 6}
      learning_rate: {low: 0.03, high: 0.4, log: true}
      min_child_weight: {low: 0.3, high: 10.0, log: true}
      reg_lambda: {low: 0.1, high: 10.0, log: true}
    xgb_physics:
      n_estimators: {low: 30, high: 200, log: true}
      max_depth: {low: 1, high: 3}
      learning_rate: {low: 0.03, high: 0.4, log: true}
      min_child_weight: {low: 0.3, high: 10.0, log: true}
      reg_lambda: {low: 0.1, high: 10.0, log: true}
      inputs: [margins]
  candidates: [xgb, xgb_physics]  # The best of these is registered
  sample:
    count: 250  # Panels to simulate; finished ones are kept
    depth_count: 3  # Rows per simulated panel, each at other depths
    seed: 0

promotion:  # Gates to champion. Skill is 1 - error / the error of a constant prediction
  approval: automatic  # manual: a model that passes stays the challenger until it is promoted
  significance: 0.05  # Of the test that it beats a constant answer
  min_coverage: 0.8  # Share of test coils inside their 90% interval
  max_cracked_called_safe: 0.02  # Share of the cracked test panels
  max_skill_behind: 0.03  # Behind the champion's recipe, on the same splits
  max_skill_lost: 0.15  # Against the champion's own record
  max_error_growth: 1.5  # Champion's MAE on new rows, over its record
  max_bias: 0.5  # Mean residual of new rows, in residual standard deviations
  max_lost_share: 0.02  # Of the champion's rows, rounded up
  confirmed_outliers: []  # Ids of rows that were reported as outliers and are correct
