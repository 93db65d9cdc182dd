"""Go Fish, its two variations and Jambo: cards, rules, views and narration."""
