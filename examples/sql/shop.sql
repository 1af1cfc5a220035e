-- The tables that the tools of this folder use. It runs on SQLite, PostgreSQL, MySQL and MariaDB.
create table orders (
  id integer primary key,
  customer varchar(100) not null,
  total_cents integer not null,
  status varchar(20) not null default 'open'
);

insert into orders (id, customer, total_cents) values (1, 'Corner Cafe', 4250), (2, 'Hill Farm', 1800), (3, 'Corner Cafe', 990);
