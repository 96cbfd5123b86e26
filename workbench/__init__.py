"""`sana workbench`: steer a model, and see what each edit does.

Read session.py first. It is plain Python, and server.py only carries its answers to the page.
"""
