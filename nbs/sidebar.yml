website:
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - href: index.ipynb
        text: Home
      - section: Lessons
        expanded: true
        contents: course/*.ipynb
      - section: API reference
        contents: api/*.ipynb
      - reference/benchmarks.ipynb
      - reference/limits.ipynb
      - reference/data.ipynb
      - reference/glossary.md
      - reference/contributing.md
      - section: "Appendix: inside the library"
        contents:
          - library/map.ipynb
          - section: Table to numbers
            contents: library/tables/*.ipynb
          - section: Numbers to neighbors
            contents: library/search/*.ipynb
          - section: The shared estimator
            contents: library/model/*.ipynb
          - section: The classic rule
            contents: library/classic/*.ipynb
          - section: The learned space
            contents: library/space/*.ipynb
          - section: The learned rule
            contents: library/learned/*.ipynb
          - section: The network
            contents: library/gnn/*.ipynb
          - section: The paper's experiment
            contents: library/reproduce/*.ipynb
          - section: Arguments, data and figures
            contents: library/support/*.ipynb
