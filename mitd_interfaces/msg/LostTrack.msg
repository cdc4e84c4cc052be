# A track that the previous frame confirmed and this one does not. It keeps its id if it returns soon.

string name
int64 track_id
