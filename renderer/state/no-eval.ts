import { z } from 'zod';

// Zod would try `eval` as each schema is declared, and the security policy forbids that.
z.config({ jitless: true });
