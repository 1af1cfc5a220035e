// Node 20 lacks this, and pg then finds out where it runs by loading all of fetch(). Import it before pg.
(globalThis as { navigator?: object }).navigator ??= { userAgent: 'Node.js/20' };
