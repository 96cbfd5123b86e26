"""Trains the default model: attention and a linear head over a frozen encoder.

    states = encode(words, encoder)                # states.py. Slow, and cached.
    solution = solve(states, knowledge, start)     # solve.py. Pure and quick.
    solution = refine(solution, states, knowledge) # refine.py. Eq. 1-3 on the Keras layer.
    scores = score(solution, states)               # score.py. The one route to an answer.

path.py is the way in, and training.py runs the steps for the first fit and for each round.
"""
