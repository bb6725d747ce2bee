host = []
