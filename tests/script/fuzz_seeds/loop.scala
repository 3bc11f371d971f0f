var n = 0; var i = 0; while (i < 9) { if (i % 2 == 0) n += i else n -= 1; i += 1 }; n
