"""From the draft to queued mail: review, approval, release, roundups and corrections."""
