"""When each graphic has its moment, and what it then says. `director.py` chooses among them."""
