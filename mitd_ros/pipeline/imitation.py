def is_imitation(fit, frame):
    return False
