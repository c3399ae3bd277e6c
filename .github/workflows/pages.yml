# Publishes the site. In the repository's settings, set Pages > Source to "GitHub Actions".
name: Pages
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: write  # for the branch that Colab reads
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - run: uv run knn-site
        env:
          KNN_SITE_REPOSITORY: ${{ github.repository }}
      - name: Replace the branch "colab" with the lessons that set themselves up
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/colab-index"
          git --work-tree=_docs/downloads/colab add --all
          commit=$(git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit-tree -m "Lessons for Colab, from $GITHUB_SHA" "$(git write-tree)")
          git push --force origin "$commit:refs/heads/colab"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _docs
      - id: deploy
        uses: actions/deploy-pages@v5
