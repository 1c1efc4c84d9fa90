"""The offline pages: a result's report, a model's page and a site's index."""
