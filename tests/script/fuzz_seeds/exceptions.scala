var s = ""; try { s += "a"(2) } catch { case e: Exception => s += e.getMessage } finally { s += "!" }; s
