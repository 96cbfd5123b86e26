"""What a model's answers and evidence say: metrics, the audit, suggestions and reports."""
