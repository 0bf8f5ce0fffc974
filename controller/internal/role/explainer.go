package role

// Explainer answers a question about a run. It hands in no artifact, so it has no row in the table.
const Explainer = "explainer"
