"""`sana study`: did the word list help?"""
