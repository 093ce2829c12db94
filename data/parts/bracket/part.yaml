# A bracket with two embosses and a flanged hole. The tools are generated examples, not a measured die.
blank:
  rectangle_mm: [96, 40]
  thickness_mm: 1.0
  holes: [{x_mm: 4, y_mm: 0, diameter_mm: 10, edge_condition: punched}]
  symmetry: [y]
material: {yield_mpa: 190, uts_mpa: 320, n_value: 0.2, r_value: 1.6, min_her_pct: 80}  # Example values
tools: {punch: punch.stl, die: die.stl, holder: holder.stl}
process: {stroke_mm: 5.8, holder_force_kn: 40, friction: 0.12}
