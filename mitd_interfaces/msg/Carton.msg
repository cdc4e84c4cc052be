# A picture of each printed face of a carton, upright and cropped to it or with a region. Leave out a plain face.

View front
View back
View left
View right
View top
View bottom
