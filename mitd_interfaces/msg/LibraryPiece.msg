# An enroller's answer to a LibraryAsk.

LibraryAsk ask
string enroller  # differs for each running enroller
uint64 size      # of the whole item
uint64 offset
uint8[] data
string refusal   # why there is no data
