# A mirror's request for a part of an enroller's library. Between our own nodes only.

string mirror    # 16 hexadecimal digits, which name the topic of the answer
string item      # never a path
uint64 offset
uint32 length
bool in_packets  # answer in pieces that each fit in one network packet
uint64 time      # on the mirror's clock; it comes back with the answer
