"""What a relay's refusals mean for one mail and for the pace of the others. Pure."""
