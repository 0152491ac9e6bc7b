export * from './config';
export * from './granting';
export * from './pattern';
export * from './tagging';
